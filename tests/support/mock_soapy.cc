// SPDX-License-Identifier: GPL-3.0-or-later
// A SoapySDR module whose device is `MockDevice` in mock_radios.py. As "rtlsdr" it fails and
// overflows the way SoapyRTLSDR does; as "mock" it has several channels, no clock, and can send.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace {

using SoapySDR::Kwargs;
using std::string;

class Mock : public SoapySDR::Device {
public:
    explicit Mock(Kwargs args) : rtlsdr(args["driver"] == "rtlsdr")
    {
        sockaddr_un address{AF_UNIX, {}};
        const string path = args.count("socket") ? args["socket"] : std::getenv("MOCK_DEVICE");
        path.copy(address.sun_path, sizeof address.sun_path - 1);
        if (connect(fd, reinterpret_cast<sockaddr*>(&address), sizeof address) ||
            !read(&channels, 4))
            throw std::runtime_error("No RTL-SDR devices found!");
        if (channels < 0) {
            std::fprintf(stderr, "%s error %d\n",
                         channels == -3 ? "usb_open" : "usb_claim_interface", channels);
            throw std::runtime_error("Unable to open RTL-SDR device");
        }
        tell("serial", args["serial"]);
    }

    ~Mock() override { close(fd); }

    size_t getNumChannels(int) const override { return channels; }
    bool hasHardwareTime(const string&) const override { return rtlsdr; }
    bool hasGainMode(int, size_t) const override { return true; }
    bool hasFrequencyCorrection(int, size_t) const override { return rtlsdr; }
    std::vector<string> listGains(int, size_t) const override { return {"TUNER"}; }
    SoapySDR::Range getGainRange(int, size_t, const string&) const override { return {0, 49.6}; }
    double getFrequency(int, size_t) const override { return freq; }
    double getSampleRate(int, size_t) const override { return rate; }
    size_t getStreamMTU(SoapySDR::Stream*) const override { return 1 << 16; }

    SoapySDR::RangeList getSampleRateRange(int, size_t) const override
    {
        if (rtlsdr)
            return {{225001, 300000}, {900001, 3200000}};
        return {{96000, 96000}, {288000, 288000}, {2e6, 20e6}};
    }

    SoapySDR::ArgInfoList getSettingInfo() const override { return rtlsdr_keys({"biastee"}); }

    SoapySDR::ArgInfoList getStreamArgsInfo(int, size_t) const override
    {
        return rtlsdr_keys({"bufflen", "buffers"});
    }

    void writeSetting(const string& key, const string& value) override { tell(key, value); }
    void setGainMode(int, size_t, bool automatic) override { tell("agc", automatic); }
    void setGain(int, size_t, const string&, double gain) override { tell("gain", gain); }
    void setFrequency(int, size_t, double to, const Kwargs&) override { tell("freq", freq = to); }
    void setFrequencyCorrection(int, size_t, double ppm) override { tell("ppm", ppm); }
    void setSampleRate(int, size_t, double value) override { tell("rate", rate = value); }

    SoapySDR::Stream* setupStream(int, const string& format, const std::vector<size_t>& chosen,
                                  const Kwargs& args) override
    {
        used = chosen.size();
        width = format == "CS8" ? 2 : 8;
        for (const auto& [key, value] : args)
            tell(key, value);
        tell("stream", format);
        return reinterpret_cast<SoapySDR::Stream*>(this);
    }

    int readStream(SoapySDR::Stream*, void* const* out, size_t wanted, int&, long long& time_ns,
                   long timeout_us) override
    {
        if (taken == frame.count) {
            pollfd ready{fd, POLLIN, 0};
            if (poll(&ready, 1, timeout_us / 1000) < 1)
                return SOAPY_SDR_TIMEOUT;
            if (!read_frame()) {
                // An unplugged dongle reports nothing but timeouts.
                usleep(timeout_us);
                return SOAPY_SDR_TIMEOUT;
            }
            if (frame.count < 0)
                std::abort();
            if (frame.overflowed)
                return SOAPY_SDR_OVERFLOW;
        }
        const size_t count = std::min<size_t>(wanted, frame.count - taken);
        for (size_t c = 0; c < used; c++)
            std::memcpy(out[c], &samples[width * (c * frame.count + taken)], width * count);
        time_ns = (frame.tick + taken) * 1e9 / rate;
        taken += count;
        return count;
    }

    int writeStream(SoapySDR::Stream*, const void* const* in, size_t count, int&, long long,
                    long) override
    {
        return send(fd, in[0], 8 * count, MSG_NOSIGNAL) / 8;
    }

private:
    SoapySDR::ArgInfoList rtlsdr_keys(std::initializer_list<const char*> keys) const
    {
        SoapySDR::ArgInfoList list;
        for (const char* key : keys)
            list.emplace_back().key = key;
        return rtlsdr ? list : SoapySDR::ArgInfoList{};
    }

    bool read(void* into, ssize_t size) { return recv(fd, into, size, MSG_WAITALL) == size; }

    bool read_frame()
    {
        taken = 0;
        if (read(&frame, sizeof frame)) {
            samples.resize(width * channels * std::max(frame.count, 0));
            if (samples.empty() || read(samples.data(), samples.size()))
                return true;
        }
        frame.count = 0;
        return false;
    }

    void tell(const string& key, double value) { tell(key, std::to_string(value)); }

    void tell(const string& key, const string& value)
    {
        const string line = key + " " + value + "\n";
        send(fd, line.data(), line.size(), MSG_NOSIGNAL);
    }

    const bool rtlsdr;
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    int channels = 0;
    size_t used = 1, width = 8;
    double rate = 1, freq = 0;
    struct {
        long long tick;
        int count, overflowed;
    } frame{};
    int taken = 0;
    std::vector<char> samples;
};

SoapySDR::KwargsList find(const Kwargs& args) { return {args}; }
SoapySDR::Device* make(const Kwargs& args) { return new Mock(args); }

const SoapySDR::Registry as_rtlsdr("rtlsdr", find, make, SOAPY_SDR_ABI_VERSION);
const SoapySDR::Registry as_mock("mock", find, make, SOAPY_SDR_ABI_VERSION);

} // namespace

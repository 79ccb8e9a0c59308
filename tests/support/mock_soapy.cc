// SPDX-License-Identifier: GPL-3.0-or-later
// A SoapySDR module whose device is `MockDevice` in mock_radios.py. As "rtlsdr", "airspy",
// "airspyhf", "hackrf" and "sdrplay" it has the gains, rates, settings and failures of those
// drivers. As "mock" it has several channels, no clock, and can send.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Logger.hpp>
#include <SoapySDR/Registry.hpp>

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>

namespace {

using SoapySDR::Kwargs;
using std::string;

struct Driver {
    std::vector<std::pair<string, SoapySDR::Range>> gains;
    SoapySDR::RangeList rates;
    std::vector<string> frequencies, settings, stream_args;
    string absent;
};

const std::map<string, Driver> drivers = {
    {"rtlsdr",
     {{{"TUNER", {0, 49.6}}},
      {{225001, 300000}, {900001, 3200000}},
      {"RF", "CORR"},
      {"biastee"},
      {"bufflen", "buffers"},
      "No RTL-SDR devices found!"}},
    {"airspy",
     {{{"LNA", {0, 15}}, {"MIX", {0, 15}}, {"VGA", {0, 15}}},
      {{10e6, 10e6}, {2.5e6, 2.5e6}},
      {"RF"},
      {"biastee"},
      {},
      "Unable to open AirSpy device"}},
    {"airspyhf",
     {{{"LNA", {0, 6}}, {"RF", {-48, 0}}},
      {{768e3, 768e3}, {384e3, 384e3}, {192e3, 192e3}},
      {"RF"},
      {},
      {},
      "Unable to open AirspyHF device"}},
    {"hackrf",
     {{{"LNA", {0, 40}}, {"AMP", {0, 14}}, {"VGA", {0, 62}}},
      {{1e6, 1e6}, {2e6, 2e6}, {3e6, 3e6}},
      {"RF"},
      {"bias_tx"},
      {},
      "no hackrf device matches"}},
    {"sdrplay",
     {{{"IFGR", {20, 59}}, {"RFGR", {0, 9}}},
      {{192e3, 192e3}, {250e3, 250e3}, {2e6, 10.66e6}},
      {"RF", "CORR"},
      {"biasT_ctrl"},
      {},
      "no available RSP devices found"}},
    {"mock",
     {{{"PGA", {0, 49.6}}},
      {{96000, 96000}, {288000, 288000}, {2e6, 20e6}},
      {"RF"},
      {},
      {},
      "No devices found"}},
};

SoapySDR::ArgInfoList described(const std::vector<string>& keys)
{
    SoapySDR::ArgInfoList list;
    for (const string& key : keys)
        list.emplace_back().key = key;
    return list;
}

// Like the real drivers, it leaves the overall gain and frequency to SoapySDR, which spreads each
// over its parts.
class Mock : public SoapySDR::Device {
public:
    explicit Mock(Kwargs args)
        : driver(drivers.at(args["driver"])), rtlsdr(args["driver"] == "rtlsdr")
    {
        sockaddr_un address{AF_UNIX, {}};
        const string path = args.count("socket") ? args["socket"] : std::getenv("MOCK_DEVICE");
        path.copy(address.sun_path, sizeof address.sun_path - 1);
        if (connect(fd, reinterpret_cast<sockaddr*>(&address), sizeof address) ||
            !read(&channels, 4))
            throw std::runtime_error(driver.absent);
        if (channels == -3) {
            // A dongle whose strings cannot be read is left out of the search.
            SoapySDR::log(SOAPY_SDR_ERROR, "rtlsdr_get_device_usb_strings(0) failed");
            throw std::runtime_error(driver.absent);
        }
        if (channels < 0) {
            std::fprintf(stderr, "usb_claim_interface error %d\n", channels);
            throw std::runtime_error("Unable to open RTL-SDR device");
        }
        tell("serial", args["serial"]);
        if (rtlsdr) {
            tell("which_tuner", "");
            read(&tuner, sizeof tuner);
            std::fprintf(stderr, "%s\n", tuner.banner);
        }
    }

    ~Mock() override { close(fd); }

    size_t getNumChannels(int) const override { return channels; }
    bool hasHardwareTime(const string&) const override { return rtlsdr; }
    bool hasGainMode(int, size_t) const override { return true; }
    double getSampleRate(int, size_t) const override { return rate; }
    size_t getStreamMTU(SoapySDR::Stream*) const override { return 1 << 16; }
    SoapySDR::RangeList getSampleRateRange(int, size_t) const override { return driver.rates; }
    std::vector<string> listFrequencies(int, size_t) const override { return driver.frequencies; }
    SoapySDR::ArgInfoList getSettingInfo() const override { return described(driver.settings); }

    SoapySDR::ArgInfoList getStreamArgsInfo(int, size_t) const override
    {
        return described(driver.stream_args);
    }

    std::vector<string> listGains(int, size_t) const override
    {
        std::vector<string> names;
        for (const auto& gain : driver.gains)
            names.push_back(gain.first);
        return names;
    }

    SoapySDR::Range getGainRange(int, size_t, const string& name) const override
    {
        if (string(tuner.name) == "E4000")
            return {-1, 42};
        return std::map<string, SoapySDR::Range>(driver.gains.begin(), driver.gains.end()).at(name);
    }

    void setGain(int, size_t, const string& name, double gain) override
    {
        tell("gain:" + name, values["gain:" + name] = gain);
        // SoapyRTLSDR cuts the gain to whole decibels.
        if (rtlsdr)
            tell("tuner_tenths", int(gain) * 10);
    }

    double getGain(int, size_t, const string& name) const override
    {
        return values["gain:" + name];
    }

    void setFrequency(int, size_t, const string& name, double to, const Kwargs&) override
    {
        tell(name == "RF" ? "freq" : "ppm", values[name] = rtlsdr ? int(to) : to);
    }

    double getFrequency(int, size_t, const string& name) const override { return values[name]; }
    void writeSetting(const string& key, const string& value) override { tell(key, value); }
    void setGainMode(int, size_t, bool automatic) override { tell("agc", automatic); }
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

    const Driver& driver;
    const bool rtlsdr;
    struct {
        char name[8], banner[120];
    } tuner{};
    mutable std::map<string, double> values;
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    int channels = 0;
    size_t used = 1, width = 8;
    double rate = 1;
    struct {
        long long tick;
        int count, overflowed;
    } frame{};
    int taken = 0;
    std::vector<char> samples;
};

SoapySDR::KwargsList find(const Kwargs& args) { return {args}; }
SoapySDR::Device* make(const Kwargs& args) { return new Mock(args); }

const SoapySDR::Registry registered[] = {
    {"rtlsdr", find, make, SOAPY_SDR_ABI_VERSION},   {"airspy", find, make, SOAPY_SDR_ABI_VERSION},
    {"airspyhf", find, make, SOAPY_SDR_ABI_VERSION}, {"hackrf", find, make, SOAPY_SDR_ABI_VERSION},
    {"sdrplay", find, make, SOAPY_SDR_ABI_VERSION},  {"mock", find, make, SOAPY_SDR_ABI_VERSION},
};

} // namespace

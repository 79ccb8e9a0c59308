// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparseais/audio_receiver.h>

#include "ais/audio/receiver.h"
#include "blocks/burst_pdu.h"
#include "blocks/memory_keeper.h"
#include "blocks/stream_end.h"

#include <mutex>

namespace gr::sparseais {
namespace {

/// The channels share the memory, so they take turns at places that no buffer's size moves.
constexpr int turn_samples = 256;

class audio_receiver_impl : public audio_receiver {
public:
    audio_receiver_impl(double sample_rate, const std::string& channels, bool memory)
        : gr::block("ais_audio_receiver",
                    io_signature::make(channels.size(), channels.size(), sizeof(float)),
                    io_signature::make(0, 0, 0)),
          channels_(channels), rate_(sample_rate), memory_(memory)
    {
        for (const char channel : channels)
            kernels_.emplace_back(sample_rate, channel, memory_.ships());
        message_port_register_out(port_);
    }

    std::string channels() const override { return channels_; }

    receiver_status status() const override
    {
        const std::lock_guard lock(mutex_);
        return status_;
    }

    void set_station(const std::string& name) override
    {
        const std::lock_guard lock(mutex_);
        station_ = name;
    }

    void keep_memory_in(const std::string& path) override
    {
        const std::lock_guard lock(mutex_);
        memory_.keep_in(path);
        memory_.report(0, status_);
    }

    bool stop() override
    {
        memory_.close(now_s());
        const std::lock_guard lock(mutex_);
        memory_.report(now_s(), status_);
        return true;
    }

    void forecast(int, gr_vector_int& required) override { forecast_holding_back(*this, required); }

    int general_work(int, gr_vector_int& available, gr_vector_const_void_star& in,
                     gr_vector_void_star&) override
    {
        const auto [count, last] = intake(*this, available);
        std::vector<ais::Burst> found;
        for (int done = 0, step; done < count; done += step, samples_ += step) {
            step = std::min<int>(count - done, turn_samples - samples_ % turn_samples);
            for (std::size_t side = 0; side < kernels_.size(); ++side)
                kernels_[side].process(static_cast<const float*>(in[side]) + done, step, found);
        }
        if (last)
            for (auto& kernel : kernels_)
                kernel.flush(found);
        memory_.tend(now_s());
        count_in(found);
        std::stable_sort(found.begin(), found.end(),
                         [](const auto& a, const auto& b) { return a.toa_s < b.toa_s; });
        for (const auto& burst : found)
            message_port_pub(port_, to_pdu(burst));
        consume_each(count);
        return last ? WORK_DONE : 0;
    }

private:
    double now_s() const { return samples_ / rate_; }

    void count_in(std::vector<ais::Burst>& found)
    {
        const std::lock_guard lock(mutex_);
        status_.samples = samples_;
        memory_.report(now_s(), status_);
        status_.messages += found.size();
        for (ais::Burst& burst : found) {
            burst.station = station_;
            status_.aided_messages += burst.aided;
        }
        status_.invalid_samples = 0;
        for (const auto& kernel : kernels_) {
            status_.invalid_samples += kernel.invalid_samples();
            status_.alive |= kernel.alive();
        }
    }

    const pmt::pmt_t port_ = pmt::intern("bursts");
    const std::string channels_;
    const double rate_;
    std::uint64_t samples_ = 0;
    MemoryKeeper memory_;
    std::vector<ais::audio::Receiver> kernels_;
    mutable std::mutex mutex_;
    receiver_status status_;
    std::string station_;
};

} // namespace

audio_receiver::sptr audio_receiver::make(double sample_rate, const std::string& channels,
                                          bool memory)
{
    if (channels != "A" && channels != "B" && channels != "AB" && channels != "BA")
        throw std::invalid_argument("the channels of audio must be A, B, AB or BA");
    return gnuradio::make_block_sptr<audio_receiver_impl>(sample_rate, channels, memory);
}

} // namespace gr::sparseais

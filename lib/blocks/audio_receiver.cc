// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparseais/audio_receiver.h>

#include "ais/audio/receiver.h"
#include "blocks/burst_pdu.h"
#include "blocks/stream_end.h"

#include <mutex>

namespace gr::sparseais {
namespace {

class audio_receiver_impl : public audio_receiver {
public:
    audio_receiver_impl(double sample_rate, const std::string& channels)
        : gr::block("ais_audio_receiver",
                    io_signature::make(channels.size(), channels.size(), sizeof(float)),
                    io_signature::make(0, 0, 0)),
          channels_(channels)
    {
        for (const char channel : channels)
            kernels_.emplace_back(sample_rate, channel);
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

    void forecast(int, gr_vector_int& required) override { forecast_holding_back(*this, required); }

    int general_work(int, gr_vector_int& available, gr_vector_const_void_star& in,
                     gr_vector_void_star&) override
    {
        const auto [count, last] = intake(*this, available);
        std::vector<ais::Burst> found;
        for (std::size_t side = 0; side < kernels_.size(); ++side) {
            kernels_[side].process(static_cast<const float*>(in[side]), count, found);
            if (last)
                kernels_[side].flush(found);
        }
        count_in(count, found);
        std::stable_sort(found.begin(), found.end(),
                         [](const auto& a, const auto& b) { return a.toa_s < b.toa_s; });
        for (const auto& burst : found)
            message_port_pub(port_, to_pdu(burst));
        consume_each(count);
        return last ? WORK_DONE : 0;
    }

private:
    void count_in(int samples, std::vector<ais::Burst>& found)
    {
        const std::lock_guard lock(mutex_);
        status_.samples += samples;
        status_.messages += found.size();
        for (ais::Burst& burst : found)
            burst.station = station_;
        status_.invalid_samples = 0;
        for (const auto& kernel : kernels_) {
            status_.invalid_samples += kernel.invalid_samples();
            status_.alive |= kernel.alive();
        }
    }

    const pmt::pmt_t port_ = pmt::intern("bursts");
    const std::string channels_;
    std::vector<ais::audio::Receiver> kernels_;
    mutable std::mutex mutex_;
    receiver_status status_;
    std::string station_;
};

} // namespace

audio_receiver::sptr audio_receiver::make(double sample_rate, const std::string& channels)
{
    if (channels != "A" && channels != "B" && channels != "AB" && channels != "BA")
        throw std::invalid_argument("the channels of audio must be A, B, AB or BA");
    return gnuradio::make_block_sptr<audio_receiver_impl>(sample_rate, channels);
}

} // namespace gr::sparseais

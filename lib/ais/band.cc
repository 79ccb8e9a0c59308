// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/band.h"

#include "ais/memory/aided_stage.h"

#include <utility>

namespace gr::sparseais::ais {
namespace {

constexpr double steering_interval_s = 0.25;

} // namespace

Band::Band(const Tuning& tuning, const std::string& channels, double error_hz, double start_s)
    : tuning_(tuning), channels_(channels), error_hz_(error_hz), start_s_(start_s),
      frontend_(tuning, channels, error_hz), outlets_(tuning.antennas),
      mirror_rejector_(tuning.centre_hz - error_hz)
{
    for (const char channel : channels) {
        auto& canceller =
            cancellers_.emplace_back(channel, tuning.antennas, frontend_.noise_share());
        streams_.push_back(&canceller.stream());
        for (int antenna = 0; antenna < tuning.antennas; ++antenna)
            outlets_[antenna].push_back(&canceller.stream().samples(antenna));
    }
}

Band::~Band() = default;

void Band::work(double now_s, const TunerError& tuner, memory::ShipMemory* ships,
                std::vector<Burst>& found)
{
    frontend_.clean(outlets_);
    std::int64_t settled = INT64_MAX;
    for (SuccessiveCanceller& canceller : cancellers_) {
        canceller.work(order_.waiting());
        settled = std::min(settled, canceller.settled());
    }
    std::vector<Burst> bursts = take_blind(settled / burst_rate, now_s - start_s_);
    if (ships && !aided_)
        aided_ = std::make_unique<memory::AidedStage>(*ships, channels_, tuning_.antennas, settled,
                                                      start_s_ + settled / burst_rate, error_hz_);
    if (ships)
        aided_->work(streams_, settled, now_s, bursts);
    else if (aided_)
        std::exchange(aided_, nullptr)->finish(streams_, bursts);
    give_out(bursts, found);
    if (now_s >= steered_s_ + steering_interval_s)
        steer(now_s, tuner);
}

void Band::finish(std::vector<Burst>& found)
{
    frontend_.clean(outlets_);
    for (SuccessiveCanceller& canceller : cancellers_)
        canceller.finish(order_.waiting());
    std::vector<Burst> bursts = take_blind(INFINITY, INFINITY);
    if (aided_)
        aided_->finish(streams_, bursts);
    give_out(bursts, found);
}

/// Up to here, times count from the band's first sample, and carriers from its own channels.
std::vector<Burst> Band::take_blind(double settled_s, double now_s)
{
    std::vector<Burst> bursts = order_.take(settled_s, now_s);
    for (const Burst& burst : bursts)
        for (const SuccessiveCanceller& canceller : cancellers_)
            mirror_rejector_.beware_of(canceller.unsettled_beside(burst));
    mirror_rejector_.filter(bursts);
    for (Burst& burst : bursts) {
        burst.freq_offset_hz += error_hz_;
        burst.toa_s += start_s_;
    }
    // Where the band is narrow, one channel's alias comes close to the other.
    const auto is_alias = [&](const Burst& burst) {
        const double hz = channel_hz(burst.channel) + burst.freq_offset_hz - tuning_.centre_hz;
        return std::abs(hz) >= tuning_.rate / 2;
    };
    bursts.erase(std::remove_if(bursts.begin(), bursts.end(), is_alias), bursts.end());
    return bursts;
}

void Band::give_out(std::vector<Burst>& bursts, std::vector<Burst>& found)
{
    for (Burst& burst : bursts) {
        burst.sample = std::max(0LL, std::llround(burst.toa_s * tuning_.rate));
        if (burst.crc_ok())
            heard_s_ = burst.toa_s;
        found.push_back(std::move(burst));
    }
}

void Band::steer(double now_s, const TunerError& tuner)
{
    steered_s_ = now_s;
    std::optional<double> ships_hz;
    if (const auto ppm = tuner.ppm()) {
        const double hz = *ppm * channel_hz(channels_[0]) / 1e6 - error_hz_;
        if (std::abs(hz) < max_carrier_hz)
            ships_hz = hz;
    }
    steering_.update(now_s,
                     {heard_s_, ships_hz, ships_hz && tuner.agreed(), frontend_.edges_crowded()});
    frontend_.steer(steering_.narrow(), steering_.shift_hz());
    for (ChannelStream* stream : streams_)
        stream->set_noise_share(frontend_.noise_share());
}

} // namespace gr::sparseais::ais

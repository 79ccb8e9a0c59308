// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/arrival_order.h"
#include "ais/cancellation/successive_canceller.h"
#include "ais/frontend/filter_steering.h"
#include "ais/frontend/frontend.h"
#include "ais/frontend/tuner_error.h"
#include "ais/mirror_rejector.h"

#include <deque>
#include <memory>

namespace gr::sparseais::ais {

namespace memory {
class AidedStage;
class ShipMemory;
} // namespace memory

/// The stages from samples to finished bursts, for a pair of neighbouring channels or a lone one.
class Band {
public:
    /// The channels are taken to lie `error_hz` above where they should. Its first sample lies
    /// `start_s` into the stream, from whose start all times count.
    Band(const Tuning& tuning, const std::string& channels, double error_hz, double start_s);
    ~Band();

    /// As Frontend's.
    Output input(int antenna, int count) { return frontend_.input(antenna, count); }
    void channelise(int antenna, int real) { frontend_.channelise(antenna, real, outlets_); }

    /// Finds the bursts in what has been channelised, which reaches to `now_s`. It teaches and uses
    /// the memory, if it is given one.
    void work(double now_s, const TunerError& tuner, memory::ShipMemory* ships,
              std::vector<Burst>& found);
    void finish(std::vector<Burst>& found);

    const std::string& channels() const { return channels_; }
    double error_hz() const { return error_hz_; }
    /// When its last message came.
    double heard_s() const { return heard_s_; }
    /// As Burst::noise_power, or 0 while unknown.
    float noise_density() const { return cancellers_.front().stream().noise_density(); }

private:
    std::vector<Burst> take_blind(double settled_s, double now_s);
    void give_out(std::vector<Burst>& bursts, std::vector<Burst>& found);
    void steer(double now_s, const TunerError& tuner);

    Tuning tuning_;
    std::string channels_;
    double error_hz_, start_s_, steered_s_ = -INFINITY, heard_s_ = -INFINITY;
    Frontend frontend_;
    FilterSteering steering_;
    /// By channel.
    std::deque<SuccessiveCanceller> cancellers_;
    std::vector<ChannelStream*> streams_;
    Frontend::Outlets outlets_;
    ArrivalOrder order_;
    MirrorRejector mirror_rejector_;
    std::unique_ptr<memory::AidedStage> aided_;
};

} // namespace gr::sparseais::ais

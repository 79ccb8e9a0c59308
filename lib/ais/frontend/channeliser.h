// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/protocol/air.h"
#include "dsp/vector_ops.h"

#include <string>

namespace gr::sparseais::ais {

/// Shifts a stream in frequency, then halves its rate as often as it can. Adds no delay.
class Downconverter {
public:
    /// Keeps +-`keep_hz` around `offset_hz`, and ends at `least_rate` or more.
    Downconverter(double rate, double offset_hz, double keep_hz, double least_rate);

    double out_rate() const { return rate_ / (1 << stages_.size()); }
    /// Seconds of input taken so far.
    double time_s() const { return taken_ / rate_; }
    /// Moves the offset from the next sample on, with no jump in phase.
    void set_offset(double offset_hz) { offset_hz_ = offset_hz; }

    /// Where the next `count` samples are best written: `process` then need not copy them.
    Output place(int count, Planar& out);
    /// Takes the samples for which `place` was called, and appends to `out`.
    void process(Input in, int count, Planar& out);

private:
    struct Stage {
        std::vector<float> taps;
        Planar waiting;
    };
    double rate_, offset_hz_, turns_ = 0;
    std::int64_t taken_ = 0;
    std::vector<Stage> stages_;
    Planar scratch_;
};

/// Wide passes a burst 60 ppm off tune, and narrow rejects the channels 25 kHz away. Tight rejects
/// those 12.5 kHz away too, at the price of a burst's skirts.
enum class FilterWidth { wide, narrow, tight };

/// One AIS channel of one antenna, filtered and brought to `burst_rate`.
class ChannelFilter {
public:
    /// It never passes more than +-`room_hz`.
    ChannelFilter(double rate, double offset_hz, double room_hz);

    void set_width(FilterWidth width);
    /// The part of `burst_rate` that the input's noise fills.
    float noise_share() const { return noise_shares_[width_]; }

    /// Centres the passband on `shift_hz`. The output's frequencies stay as they were.
    void follow(double shift_hz);
    void process(Input in, int count, Planar& out);

private:
    /// The phase that following has taken out of the signal, from `time_s` on.
    struct Shift {
        double time_s = 0, turns = 0, hz = 0;
        double turns_at(double at_s) const { return turns + hz * (at_s - time_s); }
    };
    void undo_shift(Output samples, int count);

    const FilterBank& bank() const { return banks_[width_]; }

    double offset_hz_, room_hz_;
    Downconverter converter_;
    /// By width, and designed when first used.
    FilterBank banks_[3]{};
    float noise_shares_[3]{};
    int width_ = 0;
    /// The next output lies at `centre_` in these, after at least `history_` samples.
    Planar waiting_;
    int history_ = 0;
    double centre_ = 0;
    std::int64_t made_ = 0;
    Shift old_shift_, shift_;
};

/// One antenna's samples in, each AIS channel out. Sample n of a channel lies at n / `burst_rate`.
class Channeliser {
public:
    Channeliser(double rate, double centre_hz, const std::string& channels);

    void follow(double shift_hz);
    void set_width(FilterWidth width);
    float noise_share() const { return filters_.front().noise_share(); }

    /// Where the next `count` samples go.
    Output input(int count);
    /// Filters those samples, and appends to `out[c]` for each channel.
    void process(Planar* const* out);

private:
    Downconverter converter_;
    std::vector<ChannelFilter> filters_;
    Planar shared_;
    Output input_{};
    int input_count_ = 0;
};

} // namespace gr::sparseais::ais

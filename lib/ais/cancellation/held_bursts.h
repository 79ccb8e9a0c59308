// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/detection/burst_reader.h"
#include "ais/cancellation/channel_stream.h"

#include <deque>

namespace gr::sparseais::ais {

/// A burst that is held until all that overlap it have been tried.
struct Held : Reading {
    /// Always if it was decoded; otherwise on trial, to see what lies under it.
    bool subtracted = false;
    bool collided = false;
    /// Its fit and another's have each taken in some of the other burst.
    bool stale = false;
    /// How often it has been fitted again for a weaker burst's sake.
    int clearings = 0;

    bool on_trial() const { return subtracted && !decoded(); }
};

/// The bursts that have been read from a stream and not yet given out, and their subtraction.
class HeldBursts {
public:
    HeldBursts(ChannelStream& stream, BurstReader& reader) : stream_(stream), reader_(reader) {}

    std::vector<Held>& all() { return held_; }
    const std::vector<Held>& all() const { return held_; }
    template <class Predicate>
    Held* find(Predicate wanted)
    {
        const auto found = std::find_if(held_.begin(), held_.end(), wanted);
        return found == held_.end() ? nullptr : &*found;
    }

    /// It takes the place of a failed reading of the same start.
    void add(Held&& burst);
    Held remove(Held& burst);

    void take_out(Held& burst, bool with_edges);
    void put_back(Held& burst);
    /// Fits the decoded bursts that overlap this one in turn, which parts them.
    void refit_around(const Reading& burst, int rounds);
    /// A tail is the hardest part to fit. Where it is blanked, the list can fill in the few bits
    /// of another burst. One antenna only.
    void erase_tail(Held& burst);
    /// Leaves the stream around it as it should be given out: less only the decoded bursts.
    void tidy_around(Held& burst);

    /// What is left of a burst after subtracting it, or its echo, can still be read.
    bool is_repeat(const Reading& reading) const;
    /// Whether a burst on the other channel is only the mirror image of one here. The carriers of
    /// the two would add up to `carrier_sum`.
    bool has_original_of(const Reading& image, double carrier_sum);

private:
    /// A decoded burst, remembered for as long as the stream keeps its samples.
    struct Heard {
        double at, carrier;
        float power;
        Payload payload;
    };

    ChannelStream& stream_;
    BurstReader& reader_;
    std::vector<Held> held_;
    std::deque<Heard> heard_;
};

} // namespace gr::sparseais::ais

// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/burst_finder.h"

#include "ais/filter_design.h"
#include "ais/frame.h"
#include "ais/vector_ops.h"

namespace gr::sparseais::ais {
namespace {

constexpr int bits(int count) { return count * samples_per_bit; }
// A preamble's own partial matches reach this far ahead of it.
constexpr int patience = bits(preamble_bits + 4);
// Kept before the oldest start of interest, for searching again and for a burst's lead.
constexpr int history = bits(96);
constexpr int delay_phases = 64, delay_length = 8;
// 60 ppm, a beacon's own error, and a margin.
constexpr double max_carrier = 12e3 / burst_rate;

} // namespace

BurstFinder::BurstFinder(char channel, int antennas, float noise_share)
    : channel_(channel), noise_share_(noise_share), streams_(antennas, Planar(history)),
      base_(-history), scanned_to_(-bits(16)), no_rescan_before_(scanned_to_), floors_(antennas)
{
    for (int phase = 0; phase <= delay_phases; ++phase)
        delay_taps_.push_back(low_pass_taps(delay_length, 0.5, 1.0 * phase / delay_phases, 60));
}

std::int64_t BurstFinder::searched_to() const
{
    return (triggers_.empty() ? scanned_to_ : triggers_.front().at) - Synchroniser::before;
}

double BurstFinder::settled_s() const
{
    std::int64_t settled = searched_to();
    for (const Held& burst : held_)
        settled = std::min(settled, burst.start());
    return settled / burst_rate;
}

void BurstFinder::work(std::vector<Burst>& found)
{
    while (end() >= wait_for_) {
        if (const auto trigger = strongest_nearby()) {
            if (!attempt(*trigger))
                break;
        } else if (!scan()) {
            break;
        }
        release(found);
    }
    forget();
}

void BurstFinder::finish(std::vector<Burst>& found)
{
    const std::int64_t last = end();
    while (settled_s() * burst_rate < last) {
        for (Planar& stream : streams_)
            stream.append_zeros(bits(slot_bits));
        work(found);
    }
}

bool BurstFinder::scan()
{
    constexpr int group = PreambleScan::group;
    const std::int64_t room = end() - scanned_to_ - PreambleScan::window;
    // Past a trigger, more is wasted: the scan starts over once its burst is subtracted.
    const int count = std::min<std::int64_t>(room / group, triggers_.empty() ? 12 : 5) * group;
    if (count < 4 * group)
        return false;
    inputs_.clear();
    for (std::size_t antenna = 0; antenna < streams_.size(); ++antenna)
        inputs_.push_back(at(antenna, scanned_to_));
    scan_.scan(inputs_, scanned_to_, count, triggers_);
    scanned_to_ += count;
    return true;
}

std::optional<Trigger> BurstFinder::strongest_nearby() const
{
    if (triggers_.empty())
        return std::nullopt;
    Trigger best = triggers_.front();
    for (const Trigger& trigger : triggers_)
        if (trigger.at <= best.at + patience && trigger.strength > best.strength)
            best = trigger;
    return scanned_to_ > best.at + patience ? std::optional(best) : std::nullopt;
}

Sync BurstFinder::synchronise(Input guess, const Trigger& trigger)
{
    const double steps = (trigger.rough_carrier - trigger.fine_carrier) / Trigger::alias_step;
    const double nearest = std::round(steps), next = nearest + (steps > nearest ? 1 : -1);
    Sync best;
    for (const double alias : {nearest, next}) {
        const double carrier = trigger.fine_carrier + alias * Trigger::alias_step;
        if (std::abs(carrier) > max_carrier || best.quality > 0.4f ||
            std::abs(alias - steps) > 0.85)
            continue;
        const Sync sync = synchroniser_.find(guess, carrier);
        if (sync.quality > best.quality)
            best = sync;
    }
    return best;
}

/// Inside a burst that could not be read, data now and then looks like a preamble.
bool BurstFinder::stands_out(const Sync& sync, std::int64_t position) const
{
    for (const Held& other : held_)
        if (!other.reading.decoded() && position > other.start() - bits(16) &&
            position < other.end() - bits(16))
            return sync.amplitude > 1.1f * other.reading.amplitude && sync.quality > 0.5f;
    return sync.quality > 0.35f;
}

/// False if it must wait for more samples.
bool BurstFinder::attempt(const Trigger& trigger)
{
    wait_for_ = trigger.at + Synchroniser::before + Demodulator::first_need;
    if (end() < wait_for_)
        return false;
    const Input guess = at(0, trigger.at);
    const Sync sync = synchronise(guess, trigger);
    Held burst;
    auto result = Demodulator::Result::no_burst;
    if (stands_out(sync, trigger.at))
        result = demodulator_.read(guess, end() - trigger.at, sync, burst.reading);
    if (result == Demodulator::Result::more_samples) {
        wait_for_ = trigger.at + demodulator_.need();
        return false;
    }
    const auto tried = [&](const Trigger& other) { return other.at <= trigger.at + bits(12); };
    triggers_.erase(triggers_.begin(), std::find_if_not(triggers_.begin(), triggers_.end(), tried));
    if (result == Demodulator::Result::read) {
        burst.reading.at += trigger.at;
        burst.reading.first += trigger.at;
        burst.gains = {1};
        if (!is_repeat(burst.reading))
            hold(std::move(burst));
    }
    return true;
}

/// What is left of a burst after subtracting it, or its echo, can still be read.
bool BurstFinder::is_repeat(const Reading& reading) const
{
    return std::any_of(heard_.begin(), heard_.end(), [&](const Heard& heard) {
        return std::abs(heard.start - reading.first) < bits(32) && heard.payload == reading.payload;
    });
}

void BurstFinder::subtract(const Held& burst, float sign)
{
    const Planar& waveform = burst.reading.waveform;
    for (std::size_t antenna = 0; antenna < streams_.size(); ++antenna)
        add_scaled(waveform.data(), waveform.size(), -sign * burst.gains[antenna],
                   at(antenna, burst.start()));
}

void BurstFinder::hold(Held&& burst)
{
    const auto overlaps = [&](const Held& other) {
        return other.start() < burst.end() && burst.start() < other.end();
    };
    if (burst.reading.decoded()) {
        subtract(burst, 1);
        heard_.push_back({burst.start(), burst.reading.payload});
        // Those that failed under it get another try.
        std::int64_t from = burst.start() - patience;
        const auto retry = [&](const Held& other) {
            const bool again = !other.reading.decoded() && overlaps(other);
            from = again ? std::min(from, other.start() - bits(8)) : from;
            return again;
        };
        held_.erase(std::remove_if(held_.begin(), held_.end(), retry), held_.end());
        triggers_.clear();
        scanned_to_ = std::max(from, no_rescan_before_);
    }
    for (Held& other : held_)
        if (overlaps(other))
            other.collided = burst.collided = true;
    held_.push_back(std::move(burst));
}

void BurstFinder::release(std::vector<Burst>& found)
{
    for (auto burst = held_.begin(); burst != held_.end();) {
        if (searched_to() < burst->end()) {
            ++burst;
            continue;
        }
        found.push_back(describe(*burst));
        burst = held_.erase(burst);
    }
}

Burst BurstFinder::describe(const Held& held)
{
    const Reading& reading = held.reading;
    Burst burst;
    burst.channel = channel_;
    burst.toa_s = reading.at / burst_rate;
    burst.freq_offset_hz = reading.carrier * burst_rate;
    burst.h = reading.h;
    burst.bt = reading.bt;
    burst.antennas = streams_.size();
    burst.payload = reading.payload;
    if (reading.decoded())
        burst.symbols = reading.symbols;

    const float power = reading.amplitude * reading.amplitude;
    const float residual = reading.noise * power * samples_per_bit;
    const float floor = floors_[0].power().value_or(INFINITY) / noise_share_;
    burst.noise_power = residual > 1.5f * floor ? floor : residual;
    burst.snr_db = 10 * std::log10(power * samples_per_bit / burst.noise_power);
    burst.collided = held.collided || (residual > 3 * floor && reading.noise > 0.005f);

    const int count = bits(lead_bits + reading.symbols.size() + tail_bits);
    const int span = count + delay_length;
    const std::int64_t whole = std::floor(reading.at);
    const std::int64_t first = whole - bits(lead_bits) - (delay_length / 2 - 1);
    const auto& taps = delay_taps_[std::lround((reading.at - whole) * delay_phases)];
    const double turns = reading.carrier * (reading.at - first);
    for (int antenna = 0; antenna < burst.antennas; ++antenna) {
        const Output cut = cut_.resize(span);
        rotate(at(antenna, first), span, 0, 0, cut);
        if (reading.decoded())
            add_scaled(reading.waveform.data(), reading.waveform.size(), held.gains[antenna],
                       cut + (held.start() - first));
        rotate(cut, span, turns, -reading.carrier, cut);
        filter(cut, count, taps, aligned_.resize(count));
        append_interleaved(aligned_.data(), count, burst.samples);
    }
    if (reading.decoded()) {
        burst.response = {reading.amplitude};
        burst.response_variance = residual / reading.waveform.size();
    }
    return burst;
}

void BurstFinder::forget()
{
    for (; floor_to_ + NoiseFloor::block < searched_to(); floor_to_ += 3 * NoiseFloor::block)
        for (std::size_t antenna = 0; antenna < streams_.size(); ++antenna) {
            const Input block = at(antenna, floor_to_);
            floors_[antenna].add(correlate(block, block, NoiseFloor::block).real() /
                                 NoiseFloor::block);
        }
    const std::int64_t keep_from = std::llround(settled_s() * burst_rate) - history;
    if (keep_from - base_ < 4096)
        return;
    for (Planar& stream : streams_)
        stream.drop_front(keep_from - base_);
    base_ = keep_from;
    no_rescan_before_ = base_ + history / 2;
    while (!heard_.empty() && heard_.front().start < base_ - bits(32))
        heard_.pop_front();
}

} // namespace gr::sparseais::ais

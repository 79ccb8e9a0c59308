// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/aided_search.h"

#include "dsp/vector_ops.h"

namespace gr::sparseais::ais::memory {
namespace {

constexpr int slot_samples = in_samples(slot_bits), one_slot_bytes = 21;
/// Samples that any lookout may read before its place, and how far a preamble may lie from it.
constexpr int before = in_samples(40), window_reach = Synchroniser::starts + lanes;
/// The share of the power that a preamble must explain. Noise alone reaches it in one window of 40,
/// and a burst at -2 dB in nine of ten.
constexpr float least_preamble_quality = 0.165f;
/// A burst at 0 dB has 0.33.
constexpr float least_quality_for_rival = 0.26f;
/// The data of a weak burst reach it now and then.
constexpr float least_quality_in_burst = 0.5f;
/// In nats. Below it, a header is too faint for a wider search to help.
constexpr float thorough_score = 28;
/// Eb/N0 as a ratio, from the power in a burst's place, which costs far less than a search. Noise
/// shows as 0 +- 0.11, and a burst at -2 dB as 0.63.
constexpr float least_slot_snr = 0.2f;
constexpr int slot_data_samples = in_samples(208);
/// Bursts that are taken from one place, one from under another.
constexpr int most_depth = 2;

double carrier_sigma_of(const Ship& ship)
{
    constexpr float tuner_sigma_hz = 5;
    return std::sqrt(ship.transmitter.carrier_hz.spread() + tuner_sigma_hz * tuner_sigma_hz) /
           burst_rate;
}

} // namespace

AidedSearch::AidedSearch(char channel, int antennas, std::int64_t first, double start_s,
                         double error_hz)
    : channel_(channel), first_(first), start_s_(start_s), error_hz_(error_hz), stream_(antennas, 1)
{
}

void AidedSearch::take(ChannelStream& blind, std::int64_t end)
{
    const std::int64_t first = first_ + stream_.end();
    const int count = end - first;
    if (count <= 0)
        return;
    for (int antenna = 0; antenna < stream_.antennas(); ++antenna)
        copy(blind.at(first)[antenna], count, stream_.samples(antenna).append(count));
    noise_ = {blind.noise_density(), blind.noise_density() * blind.noise_share(),
              blind.noise_levels().interferer > 0 || !colour_.is_white()};
    noise_powers_ = blind.noise_powers();
    stream_.set_noise_share(blind.noise_share());
    stream_.assume_noise(noise_.density);
}

std::int64_t AidedSearch::settled() const
{
    double position = std::min<double>(planned_to_, stream_.end());
    for (const Lookout& lookout : queue_)
        position = std::min(position, lookout.where.at);
    for (const Decoded& burst : decoded_)
        position = std::min(position, burst.fitted.at);
    return position - window_reach;
}

void AidedSearch::enqueue(const Lookout& lookout)
{
    const auto later = [&](const Lookout& other) { return other.turn() > lookout.turn(); };
    if (lookout.where.at > stream_.begin() + 2 * before)
        queue_.insert(std::find_if(queue_.begin(), queue_.end(), later), lookout);
}

void AidedSearch::suspect(const Burst& unread)
{
    const Whereabouts where{position_of(unread.toa_s), 0,
                            (unread.freq_offset_hz - error_hz_) / burst_rate, 0};
    enqueue({std::nullopt, where});
}

void AidedSearch::plan_slot(const ShipMemory& memory)
{
    const SlotClock& clock = memory.clock();
    if (!clock.running() || !(noise_.density > 0)) {
        planned_to_ += slot_samples;
        return;
    }
    const Tick tick = std::floor(clock.place_at(time_of(planned_to_)) + 1);
    const auto position_at = [&](double lateness) {
        return position_of(clock.time_at(tick + lateness));
    };
    planned_to_ = position_at(0.5);
    const std::int64_t gap = position_at(-1) - in_samples(ramp_bits + NoiseColour::gap_bits);
    if (gap >= std::max<std::int64_t>(0, stream_.begin()))
        colour_.add(stream_.at(gap)[0], stream_.noise_share());
    const double clock_variance = clock.variance_at(time_of(planned_to_));
    for (const Ship* ship : memory.due(tick, channel_)) {
        const Trait& lateness = ship->transmitter.lateness;
        enqueue({ship->sender,
                 {position_at(lateness.mean),
                  0.5 + std::sqrt(clock_variance + lateness.spread()) * slot_samples,
                  carrier_at(ship->transmitter.carrier_hz.mean, memory), carrier_sigma_of(*ship)}});
    }
    const auto watch = [&](const Window& window, double later_bits) {
        enqueue({std::nullopt,
                 {position_at(window.lateness) + later_bits * samples_per_bit, 0,
                  carrier_at(window.carrier_hz, memory), 0}});
    };
    for (const Window& window : memory.windows())
        watch(window, 0);
    // While the grid is unsure, the busiest window has neighbours.
    const double unsure_bits = 2 * std::sqrt(clock_variance) * slot_bits;
    for (const int step : {-2, -1, 1, 2})
        if (!memory.windows().empty() &&
            unsure_bits > (2 * std::abs(step) - 1) * Window::half_width_bits)
            watch(memory.windows().front(), 2 * step * Window::half_width_bits);
}

void AidedSearch::work(ShipMemory& memory, std::vector<Burst>& found)
{
    for (;;) {
        while (planned_to_ < stream_.end() &&
               (queue_.empty() || queue_.front().turn() > planned_to_))
            plan_slot(memory);
        if (queue_.empty() ||
            queue_.front().where.at + AidedDecoder::after(one_slot_bytes) > stream_.end())
            break;
        Lookout lookout = queue_.front();
        const Ship* ship = lookout.sender ? memory.find(*lookout.sender) : nullptr;
        const bool quiet = stream_.excess_snr(lookout.where.at, slot_data_samples) < least_slot_snr;
        const Outcome outcome = quiet || !ration_.allows(lookout.where.at) ? Outcome::nothing
                                : ship            ? look_for(*ship, lookout, memory)
                                : !lookout.sender ? look_for_any(lookout, memory)
                                                  : Outcome::nothing;
        if (outcome == Outcome::more_samples)
            break;
        queue_.pop_front();
        ration_.charge(lookout.where.at, decoder_.work());
        if (outcome == Outcome::decoded) {
            if (!lookout.sender)
                failed_.push_back(lookout);
            look_again_around(lookout.where.at);
        } else if (outcome == Outcome::failed && !lookout.sender) {
            failed_.push_back(lookout);
        }
        while (!failed_.empty() && failed_.front().where.at < lookout.where.at - slot_samples)
            failed_.pop_front();
        release(memory, found);
    }
    release(memory, found);
    stream_.settle(settled());
}

void AidedSearch::finish(ShipMemory& memory, std::vector<Burst>& found)
{
    for (const std::int64_t last = stream_.end(); settled() < last; work(memory, found))
        for (int antenna = 0; antenna < stream_.antennas(); ++antenna)
            stream_.samples(antenna).append_zeros(slot_samples);
}

/// What failed beside a burst may have failed because of it.
void AidedSearch::look_again_around(double position)
{
    for (auto lookout = failed_.begin(); lookout != failed_.end();) {
        if (std::abs(lookout->where.at - position) > slot_samples - in_samples(preamble_bits)) {
            ++lookout;
            continue;
        }
        if (++lookout->depth <= most_depth)
            enqueue(*lookout);
        lookout = failed_.erase(lookout);
    }
}

double AidedSearch::carrier_at(double carrier_hz, const ShipMemory& memory) const
{
    return (memory.drift().heard_hz(carrier_hz, channel_) - error_hz_) / burst_rate;
}

Input AidedSearch::strongest_beam(std::int64_t origin)
{
    if (stream_.antennas() == 1)
        return stream_.at(origin)[0];
    if (std::abs(origin - surveyed_at_) > in_samples(preamble_bits)) {
        beamformer_.survey(stream_.at(origin), in_samples(most_symbols(one_slot_bytes) - 16),
                           noise_powers_);
        surveyed_at_ = origin;
    }
    return beam_.form(stream_.at(origin), beamformer_.principal(0),
                      window_reach + AidedDecoder::after(header_bytes));
}

bool AidedSearch::is_within_a_burst(double position) const
{
    const auto began_before = [&](const Lookout& other) {
        const double later = position - other.where.at;
        return other.header_held && later > in_samples(6) &&
               later < slot_samples - preamble_samples;
    };
    // Between the last slot's burst and this one's ramp. Noise shows as 0 +- 0.4, and a burst at 0
    // dB as 1.
    const float before_snr =
        stream_.excess_snr(position - in_samples(ramp_bits + 16), in_samples(16));
    return std::any_of(failed_.begin(), failed_.end(), began_before) ||
           before_snr > std::max(1.0f, 0.6f * stream_.excess_snr(position, preamble_samples));
}

AidedSearch::Outcome AidedSearch::look_for_any(Lookout& lookout, const ShipMemory& memory)
{
    const std::int64_t origin = std::lround(lookout.where.at);
    const Input beam = strongest_beam(origin);
    const Sync sync = synchroniser_.find(beam, lookout.where.carrier);
    if (sync.quality < least_preamble_quality || !memory.headers().size())
        return Outcome::nothing;
    if (sync.quality < least_quality_in_burst && is_within_a_burst(origin + sync.at))
        return Outcome::failed;
    const auto same = [&](const Lookout& other) {
        return !other.sender && std::abs(other.where.at - origin - sync.at) < 2 &&
               std::abs(other.where.carrier - sync.carrier) < 40 / burst_rate;
    };
    if (std::any_of(failed_.begin(), failed_.end(), same))
        return Outcome::nothing;
    lookout.where = {origin + sync.at, 0, sync.carrier, 0};
    Match preamble{{sync.at, 0, sync.carrier, 0}, sync.first_symbol, sync.amplitude};
    Outcome outcome = look_behind(preamble, sync.first_training_bit, origin, lookout.depth, memory);
    // Training is periodic, so noise moves the peak by a period or a half in one burst of twelve.
    if (outcome == Outcome::nothing && sync.quality > least_quality_for_rival)
        if (const auto rival = decoder_.rival_preamble(strongest_beam(origin), preamble,
                                                       sync.first_training_bit, noise_))
            outcome = look_behind(*rival, sync.first_training_bit, origin, lookout.depth, memory);
    return outcome == Outcome::nothing ? Outcome::failed : outcome;
}

AidedSearch::Outcome AidedSearch::look_behind(const Match& preamble, int first_training_bit,
                                              std::int64_t origin, int depth,
                                              const ShipMemory& memory)
{
    const auto sender = decoder_.identify(strongest_beam(origin), preamble, first_training_bit,
                                          noise_, memory.headers());
    const Ship* ship = sender ? memory.find(*sender) : nullptr;
    if (!ship)
        return Outcome::nothing;
    // A preamble shows its carrier to some 25 Hz. Further off, the ship has moved or is not there.
    constexpr double preamble_sigma = 25 / burst_rate, most_moved = 200 / burst_rate;
    Whereabouts where{origin + preamble.where.at, in_samples(1),
                      carrier_at(ship->transmitter.carrier_hz.mean, memory),
                      carrier_sigma_of(*ship)};
    const double apart = std::abs(preamble.where.carrier - where.carrier);
    if (apart > most_moved)
        return Outcome::nothing;
    if (apart > 3 * std::hypot(preamble_sigma, where.carrier_sigma))
        where.carrier_sigma = apart / 2;
    return look_for(*ship, {sender, where, depth}, memory);
}

AidedSearch::Outcome AidedSearch::look_for(const Ship& ship, const Lookout& lookout,
                                           const ShipMemory& memory)
{
    const auto near = [&](double position, int bits) {
        return std::abs(position - lookout.where.at) < in_samples(bits);
    };
    const auto tried = [&](const Lookout& other) {
        return other.sender == ship.sender && near(other.where.at, 1);
    };
    const auto decoded = [&](const Decoded& other) {
        return sender_of(other.fitted.payload) == ship.sender &&
               near(other.fitted.at, slot_bits / 2);
    };
    if (const auto before = std::find_if(failed_.begin(), failed_.end(), tried);
        before != failed_.end())
        return before->header_held ? Outcome::failed : Outcome::nothing;
    if (!ship.transmitter.carrier_hz.count ||
        memory.has_heard(ship.sender, time_of(lookout.where.at)) ||
        std::any_of(decoded_.begin(), decoded_.end(), decoded))
        return Outcome::nothing;
    const std::int64_t origin = std::lround(lookout.where.at);
    Whereabouts guess = lookout.where;
    guess.at -= origin;
    Input beam = strongest_beam(origin);
    auto sighting = decoder_.sight(beam, guess, noise_, ship);
    if (!sighting) {
        // A stronger burst may hide it.
        if (stream_.excess_snr(origin, in_samples(HeaderIndex::bits + preamble_bits)) > 2)
            failed_.push_back(lookout);
        return Outcome::nothing;
    }
    const int needed = AidedDecoder::after(sighting->form.bytes);
    Samples gains{1};
    if (stream_.antennas() > 1) {
        gains.clear();
        for (const Input antenna : stream_.at(origin))
            gains.push_back(decoder_.header_gain(antenna, *sighting));
        beam = beam_.form(stream_.at(origin), beamformer_.towards(gains),
                          std::min<std::int64_t>(needed, stream_.end() - origin));
        sighting->match.amplitude = std::abs(decoder_.header_gain(beam, *sighting));
    }
    if (!decoder_.confirm(beam, *sighting, noise_, ship.transmitter)) {
        failed_.push_back(lookout);
        return Outcome::nothing;
    }
    if (origin + needed > stream_.end())
        return Outcome::more_samples;
    const Occasion occasion =
        memory.occasion(ship, time_of(origin + sighting->match.where.at), channel_);
    const auto result =
        decoder_.decode(beam, *sighting, noise_, ship, occasion,
                        thorough_ration_.allows(origin) && sighting->match.score > thorough_score);
    thorough_ration_.charge(origin, decoder_.thorough_work());
    if (!result.accepted()) {
        failed_.push_back({ship.sender, lookout.where, lookout.depth, true});
        failed_.back().where.at = origin + sighting->match.where.at;
        return Outcome::failed;
    }
    subtract(result, origin, ship, gains);
    return Outcome::decoded;
}

void AidedSearch::subtract(const AidedDecoder::Result& result, std::int64_t origin,
                           const Ship& ship, const Samples& gains)
{
    Decoded& burst = decoded_.emplace_back();
    burst.crowded = result.crowded;
    FittedBurst& fitted = burst.fitted;
    fitted.payload = result.verdict.payload;
    fitted.symbols = result.verdict.symbols;
    fitted.at = origin + result.match.where.at;
    fitted.first = std::lround(fitted.at);
    fitted.carrier = result.match.where.carrier;
    fitted.h = ship.transmitter.h;
    fitted.bt = ship.transmitter.bt;
    fitted.amplitude = result.match.amplitude;
    fitted.gains = gains;
    if (gains.size() > 1)
        for (Complex& gain : fitted.gains)
            gain /= fitted.amplitude;
    fitter_.refit(stream_.at(fitted.first), {noise_.density, 0}, fitted);
    stream_.add(fitted, -1);
    surveyed_at_ = INT64_MIN / 2;
    for (Decoded& other : decoded_)
        if (&other != &burst && other.fitted.overlaps(fitted))
            other.crowded = burst.crowded = true;
}

/// A burst is cut out once those that start beside it have been tried.
void AidedSearch::release(ShipMemory& memory, std::vector<Burst>& found)
{
    const double next =
        queue_.empty() ? planned_to_ : std::min(planned_to_, queue_.front().where.at);
    while (!decoded_.empty() && decoded_.front().fitted.at + in_samples(preamble_bits) < next) {
        Burst burst = stream_.cut_out(decoded_.front().fitted, true);
        burst.channel = channel_;
        burst.toa_s += start_s_;
        burst.freq_offset_hz += error_hz_;
        burst.aided = true;
        burst.collided = decoded_.front().crowded;
        decoded_.erase(decoded_.begin());
        // A blind search that had fallen far behind may have read it since.
        if (memory.has_heard(sender_of(burst.payload), burst.toa_s))
            continue;
        memory.learn(burst);
        found.push_back(std::move(burst));
    }
}

} // namespace gr::sparseais::ais::memory

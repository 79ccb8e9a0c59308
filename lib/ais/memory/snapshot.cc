// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/snapshot.h"

#include "ais/protocol/channels.h"

#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/classification.hpp>

#include <iomanip>
#include <sstream>

namespace gr::sparseais::ais::memory {
namespace {

constexpr char title[] = "sparseais-ship-memory-1";
/// Some 800 years.
constexpr double most_ticks = 1e12;

std::ostream& operator<<(std::ostream& out, const Trait& trait)
{
    return out << trait.mean << ' ' << trait.variance << ' ' << trait.count << ' ';
}

[[noreturn]] void refuse() { throw std::invalid_argument("the ship memory is damaged"); }

double number(std::istream& in, double least, double most)
{
    double value;
    if (!(in >> value && value >= least && value <= most))
        refuse();
    return value;
}

std::optional<int> number_if_known(std::istream& in, int count)
{
    const int value = number(in, -1, count - 1);
    return value < 0 ? std::nullopt : std::optional(value);
}

std::string word(std::istream& in)
{
    std::string text;
    in >> std::setw(2 * max_payload_bytes) >> text;
    return text;
}

Trait read_trait(std::istream& in, double most)
{
    Trait trait;
    trait.mean = number(in, -most, most);
    trait.variance = number(in, 0, most * most);
    trait.count = number(in, 0, 1000);
    return trait;
}

Transmitter read_transmitter(std::istream& in)
{
    Transmitter transmitter;
    transmitter.lateness = read_trait(in, 1000);
    transmitter.carrier_hz = read_trait(in, 1e6);
    transmitter.h = number(in, 0.1, 1);
    transmitter.bt = number(in, 0.1, 2);
    transmitter.snr_db = number(in, -1000, 1000);
    transmitter.first_training_bit = number(in, 0, 1);
    transmitter.evidence = number(in, 0, 1000);
    for (float& error : transmitter.tracking_error)
        error = number(in, -1e6, 1e6);
    return transmitter;
}

Heard read_message(std::istream& in)
{
    const Tick tick = number(in, -most_ticks, most_ticks);
    const std::string channel = word(in), digits = word(in);
    if (channel.size() != 1 || !is_channel(channel[0]) || digits.size() % 2 ||
        digits.size() < 2 * min_payload_bytes ||
        !std::all_of(digits.begin(), digits.end(), boost::is_xdigit()))
        refuse();
    Payload payload;
    boost::algorithm::unhex(digits, std::back_inserter(payload));
    return {tick, channel[0], std::move(payload)};
}

} // namespace

std::string snapshot(const ShipMemory& memory, double now_s, double unix_s)
{
    const SlotClock& clock = memory.clock();
    std::ostringstream out;
    out.imbue(std::locale::classic());
    out << title << ' ' << std::setprecision(15) << unix_s << ' ' << clock.place_at(now_s) << ' '
        << clock.calendar().slot_number.value_or(-1) << ' '
        << clock.calendar().utc_minute.value_or(-1) << ' ' << memory.ships().size() << '\n'
        << std::setprecision(6);
    for (const auto& [sender, ship] : memory.ships()) {
        Transmitter own = ship.transmitter;
        own.carrier_hz.mean += memory.drift().tuner_hz();
        out << own.lateness << own.carrier_hz << own.h << ' ' << own.bt << ' ' << own.snr_db << ' '
            << own.first_training_bit << ' ' << own.evidence;
        for (const float error : own.tracking_error)
            out << ' ' << error;
        out << ' ' << ship.history.size();
        for (const Heard& heard : ship.history)
            out << ' ' << heard.tick << ' ' << heard.channel << ' '
                << boost::algorithm::hex(std::string(heard.payload.begin(), heard.payload.end()));
        out << '\n';
    }
    out << "end\n";
    return out.str();
}

bool is_snapshot(std::istream& in)
{
    const bool titled = word(in) == title;
    in.clear();
    in.seekg(0);
    return titled;
}

ShipMemory restore(std::istream& in, double unix_s)
{
    in.imbue(std::locale::classic());
    if (word(in) != title)
        refuse();
    // A host without a battery may start with its clock behind.
    const double away_s = std::max(0.0, unix_s - number(in, -1e11, 1e11));
    const double place = number(in, -most_ticks, most_ticks) + away_s * slots_per_s;
    SlotClock::Calendar calendar;
    calendar.slot_number = number_if_known(in, frame_slots);
    calendar.utc_minute = number_if_known(in, day_frames);
    ShipMemory memory;
    memory.resume(calendar, place);
    for (int ships = number(in, 0, most_ships); ships > 0; --ships) {
        const Transmitter transmitter = read_transmitter(in);
        std::vector<Heard> history;
        for (int messages = number(in, 1, most_heard); messages > 0; --messages)
            history.push_back(read_message(in));
        if (history.back().tick > place - memory_span)
            memory.restore(transmitter, std::move(history));
    }
    if (word(in) != "end")
        refuse();
    return memory;
}

} // namespace gr::sparseais::ais::memory

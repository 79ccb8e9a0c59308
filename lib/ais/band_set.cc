// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/band_set.h"

#include "ais/protocol/frame.h"

namespace gr::sparseais::ais {
namespace {

// Searching less often than this saves nothing, and more often costs time.
constexpr double work_interval_s = 0.006;

// A scout lies this far to the side, and its messages count up to 135 ppm from nominal: further
// out, they could be the other channel's.
constexpr double scout_error_hz = 16e3, most_error_hz = 22e3;
// Scouts run at first, and then for a tenth of each silence, which costs a fifth more CPU.
constexpr double first_scouting_s = 10, scouting_s = 3, scouting_period_s = 30;

// Channels this close share their first filters.
constexpr double neighbours_hz = 100e3;
// The filters and the resampler delay nothing by more.
constexpr double same_arrival_s = 1e-3;
constexpr std::size_t recent_messages = 16;

std::vector<std::string> grouped(const std::string& channels)
{
    std::vector<std::string> groups;
    for (const char channel : channels) {
        if (groups.empty() ||
            std::abs(channel_hz(channel) - channel_hz(groups.back().back())) > neighbours_hz)
            groups.emplace_back();
        groups.back() += channel;
    }
    return groups;
}

} // namespace

BandSet::BandSet(const Tuning& tuning, double start_s, std::vector<InputMonitor>& monitors,
                 TunerError& tuner, memory::ShipMemory* ships)
    : tuning_(tuning), start_s_(start_s), monitors_(monitors), tuner_(tuner), ships_(ships),
      groups_(grouped(channels_in_band(tuning.rate, tuning.centre_hz))), worked_s_(start_s)
{
    open_and_close(fresh_);
}

void BandSet::process(const Complex* const* antennas, int count, int real,
                      std::vector<Burst>& found)
{
    for (int antenna = 0; antenna < tuning_.antennas && !bands_.empty(); ++antenna) {
        const Output first = bands_.front().input(antenna, count);
        monitors_[antenna].take(antennas[antenna], count, real, first);
        for (auto band = std::next(bands_.begin()); band != bands_.end(); ++band)
            copy(first, count, band->input(antenna, count));
        for (Band& band : bands_)
            band.channelise(antenna, real);
    }
    samples_ += real;
    if (real < count || now_s() < worked_s_ + work_interval_s)
        return;
    worked_s_ = now_s();
    for (Band& band : bands_) {
        band.work(now_s(), tuner_, band.error_hz() == home_error_hz_ ? ships_ : nullptr, fresh_);
        pass_on(band, found);
    }
    open_and_close(found);
}

void BandSet::finish(std::vector<Burst>& found)
{
    for (Band& band : bands_) {
        band.finish(fresh_);
        pass_on(band, found);
    }
}

/// Takes what the band has just found. A scout's failed bursts are only noise and strays.
void BandSet::pass_on(const Band& band, std::vector<Burst>& found)
{
    for (Burst& burst : fresh_) {
        const bool home = band.error_hz() == home_error_hz_;
        const double offset_hz = std::abs(burst.freq_offset_hz);
        if (band.error_hz() != 0 && offset_hz > most_error_hz)
            continue;
        if (!burst.crc_ok()) {
            if (home)
                found.push_back(std::move(burst));
            continue;
        }
        // Well within the nominal band's reach, that band hears it better.
        if (!home && band.error_hz() != 0 && offset_hz < scout_error_hz * 2 / 3)
            continue;
        if (bands_.size() > groups_.size()) {
            if (std::any_of(recent_.begin(), recent_.end(), [&](const auto& message) {
                    return std::abs(message.first - burst.toa_s) < same_arrival_s &&
                           message.second == burst.payload;
                }))
                continue;
            recent_.emplace_back(burst.toa_s, burst.payload);
            if (recent_.size() > recent_messages)
                recent_.pop_front();
        }
        tuner_.add(mmsi(burst.payload), 1e6 * burst.freq_offset_hz / channel_hz(burst.channel));
        heard_s_ = burst.toa_s;
        home_error_hz_ = band.error_hz();
        found.push_back(std::move(burst));
    }
    fresh_.clear();
}

/// One ship that is far off tune must not leave the receiver deaf to the rest, so the nominal band
/// stays until several ships agree that it hears none of them.
bool BandSet::is_wanted(const Band& band, bool scouting) const
{
    if (scouting || band.error_hz() == home_error_hz_ ||
        now_s() < band.heard_s() + FilterSteering::silence_s)
        return true;
    return band.error_hz() == 0 && !(tuner_.agreed() && now_s() < heard_s_ + scouting_period_s);
}

void BandSet::open_and_close(std::vector<Burst>& found)
{
    const double silent_s = now_s() - std::max(heard_s_, start_s_);
    const bool scouting =
        (heard_s_ < start_s_ - 1 && silent_s < first_scouting_s) ||
        (silent_s > scouting_period_s && std::fmod(silent_s, scouting_period_s) < scouting_s);
    for (auto band = bands_.begin(); band != bands_.end();) {
        if (is_wanted(*band, scouting)) {
            ++band;
            continue;
        }
        band->finish(fresh_);
        pass_on(*band, found);
        band = bands_.erase(band);
    }
    if (!scouting)
        return;
    for (const double error_hz : {0.0, scout_error_hz, -scout_error_hz})
        for (const std::string& channels : groups_) {
            const bool open = std::any_of(bands_.begin(), bands_.end(), [&](const Band& band) {
                return band.error_hz() == error_hz && band.channels() == channels;
            });
            if (!open)
                bands_.emplace_back(tuning_, channels, error_hz, now_s());
        }
}

} // namespace gr::sparseais::ais

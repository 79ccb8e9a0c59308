// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/mirror_rejector.h"

#include "ais/protocol/gmsk.h"

#include <boost/range/algorithm_ext/erase.hpp>

#include <numeric>

namespace gr::sparseais::ais {
namespace {

// The worst tuners reject the image by some 20 dB. A ship sends on one channel at a time, so a
// second copy of its message need not be that much weaker to be an image.
constexpr float least_rejection_db = 15, least_copy_rejection_db = 6;
// The same start, for two that decoded, and for one whose timing is its only witness.
constexpr double same_message_bits = 2, same_start_bits = 0.5;
// Three standard errors of a failed burst's carrier.
constexpr double same_carrier_hz = 50;
// The share of the power on the other channel that a burst's mirror must explain. An unrelated
// burst explains a few percent.
constexpr float least_share = 0.2f;
// A burst's gain holds still for this long.
constexpr std::size_t steady_samples = in_samples(24);
// The preamble is left out, since any burst in the same slot has much the same.
constexpr int skipped_samples = in_samples(lead_bits + 40), least_overlap = in_samples(64);
// Longer than a burst is ever held.
constexpr double memory_s = 0.5;

float energy_of(const Complex* samples, int count)
{
    return std::transform_reduce(samples, samples + count, 0.0f, std::plus(),
                                 [](Complex sample) { return std::norm(sample); });
}

/// The first antenna's samples, less the burst itself if it decoded and is `known` to be no
/// original.
Samples unexplained(const Burst& burst, bool known)
{
    Samples rest(burst.samples.begin(), burst.samples.begin() + burst.length());
    if (!burst.crc_ok() || !known)
        return rest;
    const Samples own = modulate(burst.symbols, burst.h, burst.bt);
    for (std::size_t first = 0; first < rest.size(); first += steady_samples) {
        const std::size_t last = std::min(first + steady_samples, rest.size());
        Complex gain = 0;
        for (std::size_t n = first; n < last; ++n)
            gain += rest[n] * std::conj(own[n]) / static_cast<float>(last - first);
        for (std::size_t n = first; n < last; ++n)
            rest[n] -= gain * own[n];
    }
    return rest;
}

/// Whether `image` is a faint mirror of much of what `original` leaves unexplained. The carriers
/// that were removed from the two miss being each other's mirror by `off_hz`.
bool mirrors_rest_of(const Burst& image, const Burst& original, double off_hz)
{
    const int lag = std::lround((image.toa_s - original.toa_s) * burst_rate);
    const int from = std::max(skipped_samples, -lag);
    const int count =
        std::min<int>(image.length(), static_cast<int>(original.length()) - lag) - from;
    if (count < least_overlap)
        return false;
    const Samples rest = unexplained(original, image.crc_ok());
    const Complex* there = &rest[from + lag];
    const float rest_energy = energy_of(there, count);
    if (!(10 * std::log10(rest_energy / count) > image.level_dbfs + least_rejection_db))
        return false;
    // A message's own waveform, so that a real ship with an image under it is not taken for that.
    const Samples own = image.crc_ok() ? modulate(image.symbols, image.h, image.bt) : Samples();
    const Complex* here = (image.crc_ok() ? own : image.samples).data() + from;
    const std::complex<double> step = std::polar(1.0, 2 * pi * off_hz / burst_rate);
    std::complex<double> turn = 1, shared = 0;
    for (int n = 0; n < count; ++n, turn *= step)
        shared += std::complex<double>(here[n] * there[n]) * turn;
    const double energy =
        image.crc_ok()
            ? count
            : std::min<double>(energy_of(here, count), std::pow(10, image.level_dbfs / 10) * count);
    return std::norm(shared) > least_share * rest_energy * energy;
}

} // namespace

bool MirrorRejector::is_image(const Burst& image, const Burst& original) const
{
    const float rejection_db = original.level_dbfs - image.level_dbfs;
    const double bits_apart = std::abs(original.toa_s - image.toa_s) * bit_rate;
    if (image.channel == original.channel)
        return false;
    if (image.crc_ok() && image.payload == original.payload)
        return bits_apart < same_message_bits && rejection_db > least_copy_rejection_db;
    const double off_hz = channel_hz(image.channel) + image.freq_offset_hz +
                          channel_hz(original.channel) + original.freq_offset_hz - 2 * centre_hz_;
    if (rejection_db < least_rejection_db || std::abs(off_hz) > burst_rate / 2)
        return false;
    if (!image.crc_ok() && bits_apart < same_start_bits && std::abs(off_hz) < same_carrier_hz)
        return true;
    return (!original.crc_ok() || !image.crc_ok() || original.collided) &&
           mirrors_rest_of(image, original, off_hz);
}

void MirrorRejector::filter(std::vector<Burst>& bursts)
{
    if (bursts.empty())
        return;
    while (!originals_.empty() && originals_.front().toa_s < bursts.front().toa_s - memory_s)
        originals_.pop_front();
    for (const Burst& burst : bursts)
        if (burst.snr_db > least_rejection_db || !burst.crc_ok())
            originals_.push_back(burst);
    boost::remove_erase_if(bursts, [&](const Burst& burst) {
        return std::any_of(originals_.begin(), originals_.end(),
                           [&](const Burst& original) { return is_image(burst, original); });
    });
}

} // namespace gr::sparseais::ais

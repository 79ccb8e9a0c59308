// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/mirror_rejector.h"

#include <boost/range/algorithm_ext/erase.hpp>

namespace gr::sparseais::ais {
namespace {

// The worst tuners reject the image by some 20 dB. A ship sends on one channel at a time, so a
// second copy of its message need not be that much weaker to be an image.
constexpr float least_rejection_db = 15, least_copy_rejection_db = 6;
// The same start, for two that decoded, and for one whose timing is its only witness.
constexpr double same_message_bits = 2, same_start_bits = 0.5;
// Three standard errors of a failed burst's carrier.
constexpr double same_carrier_hz = 50;
// The share of a burst's power that the mirrored original must explain. An unrelated burst explains
// a few percent; a real one can decode under an image of up to half its power.
constexpr float share_of_failed = 0.2f, share_of_decoded = 0.7f;
// The preamble is left out, since any burst in the same slot has much the same.
constexpr int skipped_samples = in_samples(lead_bits + 40), least_overlap = in_samples(64);
// Longer than a burst is ever held.
constexpr double memory_s = 0.5;

/// The share of `image`'s power, on the first antenna, that is `original` mirrored. The carriers
/// that were removed from the two miss being each other's mirror by `off_hz`.
float mirrored_share(const Burst& image, const Burst& original, double off_hz)
{
    const int lag = std::lround((image.toa_s - original.toa_s) * burst_rate);
    const int from = std::max(skipped_samples, -lag);
    const int to = std::min<int>(image.length(), static_cast<int>(original.length()) - lag);
    if (to - from < least_overlap)
        return 0;
    const std::complex<double> step = std::polar(1.0, 2 * pi * off_hz / burst_rate);
    std::complex<double> turn = 1, shared = 0;
    double original_energy = 0, image_energy = 0;
    for (int n = from; n < to; ++n, turn *= step) {
        const std::complex<double> here = image.samples[n], there = original.samples[n + lag];
        shared += here * there * turn;
        original_energy += std::norm(there);
        image_energy += std::norm(here);
    }
    const double signal_energy = std::pow(10, image.level_dbfs / 10) * (to - from);
    return std::norm(shared) / (original_energy * std::min(image_energy, signal_energy));
}

} // namespace

bool MirrorRejector::is_image(const Burst& image, const Burst& original) const
{
    const float rejection_db = original.level_dbfs - image.level_dbfs;
    const double bits_apart = std::abs(original.toa_s - image.toa_s) * bit_rate;
    if (image.channel == original.channel)
        return false;
    if (image.crc_ok() && original.crc_ok())
        return image.payload == original.payload && bits_apart < same_message_bits &&
               rejection_db > least_copy_rejection_db;
    const double off_hz = channel_hz(image.channel) + image.freq_offset_hz +
                          channel_hz(original.channel) + original.freq_offset_hz - 2 * centre_hz_;
    if (rejection_db < least_rejection_db || std::abs(off_hz) > burst_rate / 2)
        return false;
    if (!image.crc_ok() && bits_apart < same_start_bits && std::abs(off_hz) < same_carrier_hz)
        return true;
    return mirrored_share(image, original, off_hz) >
           (image.crc_ok() ? share_of_decoded : share_of_failed);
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

// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/frontend/channeliser.h"

#include "ais/burst.h"
#include "dsp/filter_design.h"

#include <cmath>

namespace gr::sparseais::ais {
namespace {

// By FilterWidth: the middle of the slope, and half its width.
constexpr double cutoffs_hz[] = {17.5e3, 10.5e3, 6.8e3}, slopes_hz[] = {4e3, 4e3, 1.8e3};
// A Kaiser filter's noise bandwidth falls short of its cutoffs by this share of half a slope.
constexpr double slope_loss = 0.3;
// What aliases beyond this is outside the passband, and already well attenuated.
constexpr double keep_hz = 16e3;
constexpr double least_channel_rate = 56e3, least_shared_rate = 128e3;

double middle_hz(const std::string& channels)
{
    return (channel_hz(channels.front()) + channel_hz(channels.back())) / 2;
}

} // namespace

Downconverter::Downconverter(double rate, double offset_hz, double keep_hz, double least_rate)
    : rate_(rate), offset_hz_(offset_hz)
{
    for (; rate / 2 >= least_rate; rate /= 2) {
        const auto taps = half_band_taps(keep_hz / rate);
        stages_.push_back({taps, Planar(halving_reach)});
    }
}

Output Downconverter::place(int count, Planar& out)
{
    return (stages_.empty() ? out : stages_.front().waiting).append(count);
}

void Downconverter::process(Input in, int count, Planar& out)
{
    Planar& first = stages_.empty() ? out : stages_.front().waiting;
    const Output placed = first.data() + (first.size() - count);
    if (offset_hz_ != 0 || turns_ != 0 || in.re != placed.re)
        rotate(in, count, turns_, -offset_hz_ / rate_, placed);
    turns_ -= count * offset_hz_ / rate_;
    turns_ -= std::floor(turns_);
    taken_ += count;
    for (std::size_t k = 0; k < stages_.size(); ++k) {
        auto& [taps, waiting] = stages_[k];
        const int ready = std::max(0, waiting.size() - 2 * halving_reach) / (2 * lanes) * lanes;
        Planar& next = k + 1 < stages_.size() ? stages_[k + 1].waiting : out;
        halve(waiting.data(), ready, taps, scratch_, next.append(ready));
        waiting.drop_front(2 * ready);
    }
}

ChannelFilter::ChannelFilter(double rate, double offset_hz, double room_hz)
    : offset_hz_(offset_hz), room_hz_(room_hz),
      converter_(rate, offset_hz, keep_hz, least_channel_rate)
{
    set_width(FilterWidth::wide);
    // Room for the longest filter, which reaches as much further back as its slope is steeper.
    history_ = round_up(bank().length * slopes_hz[0] / slopes_hz[2] / 2 + lanes);
    waiting_.append_zeros(history_);
    centre_ = history_;
}

void ChannelFilter::set_width(FilterWidth width)
{
    width_ = static_cast<int>(width);
    if (bank().length)
        return;
    const double filter_rate = converter_.out_rate();
    const double slope = std::min(slopes_hz[width_], room_hz_ / 5) / filter_rate;
    const double cutoff = std::min(cutoffs_hz[width_], room_hz_) / filter_rate;
    banks_[width_] = resampling_bank(cutoff - slope, cutoff + slope);
    noise_shares_[width_] = (2 * cutoff - slope_loss * slope) * filter_rate / burst_rate;
}

void ChannelFilter::follow(double shift_hz)
{
    converter_.set_offset(offset_hz_ + shift_hz);
    old_shift_ = shift_;
    shift_ = {converter_.time_s(), old_shift_.turns_at(converter_.time_s()), shift_hz};
}

void ChannelFilter::process(Input in, int count, Planar& out)
{
    converter_.place(count, waiting_);
    converter_.process(in, count, waiting_);
    const double step = converter_.out_rate() / burst_rate;
    const double position = centre_ - (bank().length / 2 - 1);
    const double room = waiting_.size() - bank().length - position;
    const int ready = static_cast<int>(std::max(0.0, room / step)) / lanes * lanes;
    const Output made = out.append(ready);
    resample(waiting_.data(), position, step, ready, bank(), made);
    centre_ += ready * step;
    const int used = static_cast<int>(centre_ - history_) / lanes * lanes;
    waiting_.drop_front(used);
    centre_ -= used;
    undo_shift(made, ready);
    made_ += ready;
}

void ChannelFilter::undo_shift(Output samples, int count)
{
    if (shift_.time_s == 0 && shift_.hz == 0)
        return;
    const double time_s = made_ / burst_rate;
    rotate(samples, count, shift_.turns_at(time_s), shift_.hz / burst_rate, samples);
    // The few samples that were still in the filters at the last change.
    for (int n = 0; n < count && time_s + n / burst_rate < shift_.time_s; ++n) {
        const double at_s = time_s + n / burst_rate;
        const double turns = old_shift_.turns_at(at_s) - shift_.turns_at(at_s);
        const Complex sample = samples[n] * std::polar<float>(1, 2 * pi * turns);
        samples.re[n] = sample.real();
        samples.im[n] = sample.imag();
    }
}

Channeliser::Channeliser(double rate, double centre_hz, const std::string& channels)
    : converter_(rate, middle_hz(channels) - centre_hz,
                 middle_hz(channels) - channel_hz(channels.front()) + keep_hz, least_shared_rate)
{
    // The spectrum repeats, and in a narrow band a channel's next copy, or the other's, is near.
    const double room_hz = (rate - channel_hz(channels.back()) + channel_hz(channels.front())) / 2;
    for (const char channel : channels)
        filters_.emplace_back(converter_.out_rate(), channel_hz(channel) - middle_hz(channels),
                              room_hz);
}

void Channeliser::set_width(FilterWidth width)
{
    for (auto& filter : filters_)
        filter.set_width(width);
}

void Channeliser::follow(double shift_hz)
{
    for (auto& filter : filters_)
        filter.follow(shift_hz);
}

Output Channeliser::input(int count)
{
    shared_.resize(0);
    input_count_ = count;
    return input_ = converter_.place(count, shared_);
}

void Channeliser::process(Planar* const* out)
{
    converter_.process(input_, input_count_, shared_);
    for (std::size_t c = 0; c < filters_.size(); ++c)
        filters_[c].process(shared_.data(), shared_.size(), *out[c]);
}

} // namespace gr::sparseais::ais

// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/entropy.h"

#include <draco/compression/entropy/ans.h>

#include <algorithm>

namespace gr::sparseais::sparse {
namespace {

/// Draco reads another byte when its state falls below this.
constexpr std::uint32_t least_state = 4096;
constexpr int max_width = 28;
constexpr int least_db = -9;
constexpr int most_db = 11;
constexpr int columns = 8;
constexpr int longest_run = 16;

/// Part of the stored format. The chance, in 256ths, that a magnitude is j given that it is at
/// least j, for variances from `least_db` to `most_db`. The distribution is a mixture of normal
/// ones: 97% at 0.98 times the deviation, 2.7% at 1.8 times and 0.3% at 5 times.
// clang-format off
constexpr std::uint8_t stop_chance[most_db - least_db + 1][columns] = {
    {215, 253, 185, 178, 197, 212, 223, 232},
    {202, 253, 189, 162, 179, 194, 207, 217},
    {189, 252, 199, 149, 160, 176, 189, 200},
    {175, 251, 212, 143, 142, 157, 170, 181},
    {161, 248, 224, 144, 127, 138, 151, 162},
    {147, 243, 231, 151, 118, 121, 132, 143},
    {134, 236, 235, 162, 115, 107, 115, 124},
    {121, 226, 235, 178, 119, 99, 100, 108},
    {109, 214, 232, 195, 128, 97, 89, 93},
    {98, 200, 224, 207, 140, 101, 84, 81},
    {88, 185, 214, 211, 158, 109, 84, 74},
    {79, 169, 200, 208, 176, 120, 90, 73},
    {71, 154, 185, 200, 186, 138, 98, 77},
    {64, 139, 169, 187, 187, 156, 111, 84},
    {57, 125, 152, 172, 180, 167, 129, 93},
    {51, 112, 136, 156, 168, 167, 145, 109},
    {45, 100, 121, 140, 153, 159, 151, 126},
    {41, 89, 107, 124, 137, 146, 147, 136},
    {36, 79, 95, 109, 122, 132, 137, 135},
    {32, 70, 83, 96, 107, 117, 124, 127},
    {29, 62, 73, 84, 93, 102, 110, 115},
};
// clang-format on

} // namespace

Coder::Coder() { decisions_.reserve(4096); }

Coder::Coder(const Bytes& bytes) : reader_(std::make_unique<draco::AnsDecoder>())
{
    require_intact(bytes.size() < (1 << 20) &&
                   !draco::ans_read_init(reader_.get(), bytes.data(), bytes.size()));
}

Coder::~Coder() = default;

bool Coder::flag(bool value, int chance_false)
{
    if (!reader_) {
        decisions_.push_back(chance_false << 1 | value);
        return value;
    }
    require_intact(reader_->buf_offset > 0 || reader_->state >= least_state);
    return draco::rabs_desc_read(reader_.get(), chance_false);
}

int Coder::bits(int value, int width)
{
    int result = 0;
    while (width--)
        result = result << 1 | flag(value >> width & 1);
    return result;
}

int Coder::natural(int value, int order)
{
    int first = 0;
    for (; flag(value - first >= 1 << order); ++order) {
        first += 1 << order;
        require_intact(order + 1 < max_width);
    }
    return first + bits(value - first, order);
}

int Coder::integer(int value, int order)
{
    const int magnitude = natural(std::abs(value), order);
    return magnitude && flag(value < 0) ? -magnitude : magnitude;
}

int Coder::gaussian(int value, int variance_db)
{
    // The low bits of a wide variable are uniform, and each takes 6 dB off the rest.
    const int shift = variance_db > most_db ? variance_db / 6 - 1 : 0;
    const int unit = 1 << shift;
    const auto& chances = stop_chance[std::max(variance_db - 6 * shift, least_db) - least_db];
    const int centred = value + unit / 2, high = centred >> shift;
    int magnitude = 0;
    while (magnitude < longest_run &&
           flag(std::abs(high) > magnitude, chances[std::min(magnitude, columns - 1)]))
        ++magnitude;
    if (magnitude == longest_run)
        magnitude += natural(std::abs(high) - longest_run, 3);
    require_intact(magnitude < 1 << (max_width - shift));
    const int signed_high = magnitude && flag(high < 0) ? -magnitude : magnitude;
    return signed_high * unit + bits(centred, shift) - unit / 2;
}

Bytes Coder::finish() const
{
    Bytes bytes(decisions_.size() + 4);
    draco::AnsCoder writer;
    draco::ans_write_init(&writer, bytes.data());
    for (auto at = decisions_.rbegin(); at != decisions_.rend(); ++at)
        draco::rabs_desc_write(&writer, *at & 1, *at >> 1);
    return {bytes.begin(), bytes.begin() + draco::ans_write_end(&writer)};
}

void Coder::require_end()
{
    // A very unlikely last decision leaves one byte of the first state unread.
    if (reader_->state < least_state && reader_->buf_offset > 0)
        reader_->state = reader_->state * 256 + reader_->buf[--reader_->buf_offset];
    require_intact(reader_->buf_offset == 0 && draco::ans_read_end(reader_.get()));
}

} // namespace gr::sparseais::sparse

// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/memory/header_index.h"

namespace gr::sparseais::ais::memory {
namespace {

/// Between the order of a message's bits and that of the air, either way.
std::uint64_t mirror_each_byte(std::uint64_t bits)
{
    bits = (bits & 0xF0F0F0F0F0) >> 4 | (bits & 0x0F0F0F0F0F) << 4;
    bits = (bits & 0xCCCCCCCCCC) >> 2 | (bits & 0x3333333333) << 2;
    return (bits & 0xAAAAAAAAAA) >> 1 | (bits & 0x5555555555) << 1;
}

} // namespace

void HeaderIndex::insert(const Payload& message)
{
    const std::uint64_t key =
        mirror_each_byte(std::uint64_t{message[0]} << 32 | field(message, 8, 32));
    const auto place = std::lower_bound(keys_.begin(), keys_.end(), key);
    if (place == keys_.end() || *place != key)
        keys_.insert(place, key);
}

Sender HeaderIndex::sender_in(std::uint64_t key) { return mirror_each_byte(key) >> 2; }

} // namespace gr::sparseais::ais::memory

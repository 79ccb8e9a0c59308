// SPDX-License-Identifier: GPL-3.0-or-later
// Constants of the AIS air interface (ITU-R M.1371), and the types that all kernels share.
#pragma once

#include "ais/protocol/channels.h"
#include "dsp/complex.h"

namespace gr::sparseais::ais {

using namespace dsp;

/// A message as NMEA carries it: fields packed from the top bit of each byte, without the CRC.
using Payload = std::vector<std::uint8_t>;
/// Line levels after NRZI, +1 or -1, one per bit. +1 raises the frequency.
using Symbols = std::vector<std::int8_t>;

constexpr double bit_rate = 9600;
constexpr int slot_bits = 256;
constexpr int ramp_bits = 8;
constexpr int training_bits = 24;
constexpr int flag_bits = 8;
constexpr int crc_bits = 16;
constexpr int min_payload_bytes = 5;
constexpr int max_payload_bytes = 133;
constexpr float nominal_h = 0.5f;
constexpr float nominal_bt = 0.4f;

} // namespace gr::sparseais::ais

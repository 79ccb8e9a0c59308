// SPDX-License-Identifier: GPL-3.0-or-later
// The ship memory as text, which outlasts a restart. It holds what was heard, not what was learnt
// from it, so it stays valid when the message model changes.
#pragma once

#include "ais/memory/ship_memory.h"

#include <iosfwd>

namespace gr::sparseais::ais::memory {

/// `now_s` is the stream's time, and `unix_s` the host's.
std::string snapshot(const ShipMemory& memory, double now_s, double unix_s);

/// Whether it starts as one. The stream is left at its start.
bool is_snapshot(std::istream& text);

/// For a stream that starts at `unix_s`. The host's clock gives only a first guess at how long the
/// station was away. Throws std::invalid_argument if the text is not a whole snapshot.
ShipMemory restore(std::istream& text, double unix_s);

} // namespace gr::sparseais::ais::memory

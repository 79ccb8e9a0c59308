// SPDX-License-Identifier: GPL-3.0-or-later
// A Code as a PDU: a dictionary named after its fields, paired with its bytes.
#pragma once

#include "codec/code.h"

#include <pmt/pmt.h>

#include <stdexcept>

namespace gr::sparseais::codec {

struct UnknownDictionary : std::invalid_argument {
    using std::invalid_argument::invalid_argument;
};

/// A PDU names its dictionary by a checksum. This lets one from another process find it.
void make_known(const SharedDictionary& dictionary);

pmt::pmt_t code_to_pdu(const Code& code);
/// Throws std::invalid_argument, naming the fault, if `pdu` is not a code, and
/// UnknownDictionary if its dictionary is not in this process.
Code code_from_pdu(const pmt::pmt_t& pdu);

/// `encode` for a burst's PDU. Other blocks' keys become notes, if they hold a number, a flag or
/// text.
Code encode_pdu(const pmt::pmt_t& pdu, Mode mode, const SharedDictionary& dictionary);
pmt::pmt_t decode_to_pdu(const Code& code, bool with_samples);

} // namespace gr::sparseais::codec

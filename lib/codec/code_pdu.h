// SPDX-License-Identifier: GPL-3.0-or-later
// A Code as a PDU: a dictionary named after its fields, paired with its bytes.
#pragma once

#include "codec/code.h"

#include <pmt/pmt.h>

namespace gr::sparseais::codec {

pmt::pmt_t code_to_pdu(const Code& code);
/// Throws std::invalid_argument, naming the fault, if `pdu` is not a code.
Code code_from_pdu(const pmt::pmt_t& pdu);

/// These two take the PDU of a burst or of a code.
Notes read_notes(const pmt::pmt_t& pdu);
pmt::pmt_t with_notes(const pmt::pmt_t& pdu, const Notes& notes);

} // namespace gr::sparseais::codec

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pmt/pmt.h>

#include <vector>

namespace gr::sparseais {

/// The value of each symbol in `keys`, or a null pointer. Throws pmt::wrong_type if `dict` is no
/// dictionary. It walks the list once, where pmt::dict_ref takes most of a microsecond per key.
inline std::vector<pmt::pmt_t> dict_values(pmt::pmt_t dict, const std::vector<pmt::pmt_t>& keys)
{
    std::vector<pmt::pmt_t> values(keys.size());
    for (auto missing = keys.size(); missing && !pmt::is_null(dict); dict = pmt::cdr(dict)) {
        const pmt::pmt_t entry = pmt::car(dict);
        const pmt::pmt_t key = pmt::car(entry);
        for (std::size_t k = 0; k < keys.size(); ++k)
            if (keys[k] == key && !values[k])
                values[k] = pmt::cdr(entry), --missing;
    }
    return values;
}

} // namespace gr::sparseais

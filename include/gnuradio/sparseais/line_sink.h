// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/sparseais/api.h>

#include <cstdint>
#include <string>
#include <vector>

namespace gr::sparseais {

/// Writes the decoded bursts that reach its port "bursts" as NMEA.
///
/// A destination is "-" for standard output, or a file to append to. When a file or pipe stalls,
/// a `live` sink drops whole messages, and any other waits. Other formats, and the network, are
/// served by the sinks in Python.
class SPARSEAIS_API line_sink : virtual public gr::block {
public:
    using sptr = std::shared_ptr<line_sink>;

    /// With a `tag`, each sentence gets a tag block with that station name and the time, if it is
    /// known. Throws std::invalid_argument.
    static sptr make(const std::string& destination = "-", const std::string& tag = "",
                     bool live = false);

    /// Sends texts, each the lines of one message, as they are. Only while the block is not
    /// running.
    virtual void write(const std::vector<std::string>& texts) = 0;

    virtual void set_live(bool live) = 0;

    /// Decoded bursts taken in so far.
    virtual std::uint64_t messages() const = 0;

    /// Those that were dropped, or still wait for the destination.
    virtual std::uint64_t missed() const = 0;
    virtual std::uint64_t dropped() const = 0;

    /// The errno of the last attempt to write, or 0.
    virtual int error() const = 0;
};

} // namespace gr::sparseais

// SPDX-License-Identifier: GPL-3.0-or-later
// What GNU Radio's scheduler lacks: back-pressure on messages, and an orderly early end.
#pragma once

#include <gnuradio/block.h>

#include <vector>

namespace gr::sparseais {

/// The message queues downstream of a source. They have no bound, so a source that can wait should.
class Backlog {
public:
    /// `source` must be in a running flowgraph, and outlive this.
    explicit Backlog(gr::basic_block* source);

    /// Returns when every queue is short, or the stream has `ended`.
    void wait() const;

    /// For a source that loses samples while it waits: only a queue that would soon fill the
    /// memory holds it back, so that one stalled block does not pause the others.
    void wait_live() const;

    /// Whether `end_stream` was called on the source, or the flowgraph is being stopped.
    bool ended() const;

    /// Whether the end of the stream has reached every message block downstream.
    bool drained() const;

private:
    void follow(gr::basic_block* block);
    void wait_for_queues_within(std::size_t messages) const;

    gr::block* source_;
    std::vector<gr::basic_block_sptr> downstream_;
};

/// Tells the blocks that read from `source` that nothing more will come. Unlike
/// top_block::stop(), this lets them finish what they hold.
void end_stream(const gr::basic_block_sptr& source);

} // namespace gr::sparseais

// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/flow_control.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/block_registry.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>
#include <mutex>
#include <thread>

namespace gr::sparseais {
namespace {

// Enough to keep a slow block busy, and few enough to drain in well under a second.
constexpr std::size_t long_queue = 256;
// Nearly a minute of two full channels, in some 40 MB.
constexpr std::size_t long_live_queue = 4096;

// GNU Radio guards a block's queues with a private mutex, and its nmsgs() does not take it. An
// explicit instantiation is the one place where the language lets that member be named.
gr::thread::mutex& queue_mutex(gr::basic_block& block);

template <gr::thread::mutex gr::basic_block::*member>
struct QueueMutex {
    friend gr::thread::mutex& queue_mutex(gr::basic_block& block) { return block.*member; }
};
template struct QueueMutex<&gr::basic_block::mutex>;

/// Guards the "done" of a source without streams, for which GNU Radio has no lock.
std::mutex ending;

gr::block_detail_sptr running_detail(gr::basic_block* block)
{
    const auto* primitive = dynamic_cast<gr::block*>(block);
    return primitive ? primitive->detail() : nullptr;
}

std::vector<gr::buffer_sptr> output_buffers(gr::basic_block* block)
{
    std::vector<gr::buffer_sptr> buffers;
    if (const auto detail = running_detail(block))
        for (int port = 0; port < detail->noutputs(); ++port)
            buffers.push_back(detail->output(port));
    return buffers;
}

std::size_t longest_queue(gr::basic_block& block)
{
    const gr::thread::scoped_lock lock(queue_mutex(block));
    std::size_t longest = 0;
    for (const auto& queue : block.get_msg_map())
        longest = std::max(longest, queue.second.size());
    return longest;
}

} // namespace

Backlog::Backlog(gr::basic_block* source) : source_(dynamic_cast<gr::block*>(source))
{
    if (!running_detail(source))
        throw std::invalid_argument("a Backlog needs a block in a running flowgraph");
    follow(source);
}

void Backlog::follow(gr::basic_block* block)
{
    const auto add = [this](const gr::basic_block_sptr& next) {
        if (next.get() == source_ || std::count(downstream_.begin(), downstream_.end(), next))
            return;
        downstream_.push_back(next);
        follow(next.get());
    };
    for (const auto& buffer : output_buffers(block))
        for (std::size_t k = 0; k < buffer->nreaders(); ++k)
            add(buffer->reader(k)->link());
    const pmt::pmt_t ports = block->message_ports_out();
    for (std::size_t k = 0; k < pmt::length(ports); ++k)
        for (pmt::pmt_t rest = block->message_subscribers(pmt::vector_ref(ports, k));
             pmt::is_pair(rest); rest = pmt::cdr(rest))
            add(global_block_registry.block_lookup(pmt::caar(rest)));
}

void Backlog::wait() const { wait_for_queues_within(long_queue); }

void Backlog::wait_live() const { wait_for_queues_within(long_live_queue); }

void Backlog::wait_for_queues_within(std::size_t messages) const
{
    using namespace std::chrono_literals;
    const auto is_long = [&](const auto& block) { return longest_queue(*block) > messages; };
    // A sink empties its queue in well under a millisecond, and an encoder takes far longer.
    for (auto nap = 250us; std::any_of(downstream_.begin(), downstream_.end(), is_long) && !ended();
         nap = std::min(2 * nap, 2000us))
        std::this_thread::sleep_for(nap);
}

bool Backlog::ended() const
{
    if (boost::this_thread::interruption_requested())
        return true;
    // Not block::finished(), which is uninitialised until some time after start().
    const auto detail = source_->detail();
    if (!detail->noutputs()) {
        const std::lock_guard lock(ending);
        return detail->done();
    }
    const auto buffer = detail->output(0);
    const gr::thread::scoped_lock lock(*buffer->mutex());
    return buffer->done();
}

bool Backlog::drained() const
{
    return std::all_of(downstream_.begin(), downstream_.end(), [](const auto& block) {
        const auto detail = running_detail(block.get());
        return !detail || detail->ninputs() || static_cast<gr::block&>(*block).finished();
    });
}

void end_stream(const gr::basic_block_sptr& source)
{
    const auto detail = running_detail(source.get());
    if (!detail)
        return;
    for (const auto& buffer : output_buffers(source.get()))
        buffer->set_done(true);
    detail->d_tpb.notify_downstream(detail.get());
    if (!detail->noutputs()) {
        const std::lock_guard lock(ending);
        detail->set_done(true);
        source->_post(pmt::mp("system"), pmt::cons(pmt::mp("done"), pmt::from_long(1)));
    }
}

} // namespace gr::sparseais

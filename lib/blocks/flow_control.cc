// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/flow_control.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/block_registry.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>
#include <thread>

namespace gr::sparseais {
namespace {

// Enough to keep a slow block busy, and few enough to drain in well under a second.
constexpr std::size_t long_queue = 256;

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

bool has_long_queue(const gr::basic_block_sptr& block)
{
    const auto& queues = block->get_msg_map();
    return std::any_of(queues.begin(), queues.end(),
                       [](const auto& queue) { return queue.second.size() > long_queue; });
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

void Backlog::wait() const
{
    while (std::any_of(downstream_.begin(), downstream_.end(), has_long_queue) && !ended())
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

bool Backlog::ended() const
{
    // Not block::finished(), which is uninitialised until some time after start().
    const auto detail = source_->detail();
    return boost::this_thread::interruption_requested() ||
           (detail->noutputs() ? detail->output(0)->done() : detail->done());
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
        detail->set_done(true);
        source->_post(pmt::mp("system"), pmt::cons(pmt::mp("done"), pmt::from_long(1)));
    }
}

} // namespace gr::sparseais

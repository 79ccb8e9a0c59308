// SPDX-License-Identifier: GPL-3.0-or-later
// A fast source held back by a slow sink, and then ended early: for the thread sanitizer.
#include "blocks/flow_control.h"

#include <gnuradio/block_registry.h>
#include <gnuradio/io_signature.h>
#include <gnuradio/top_block.h>

#include <atomic>
#include <cstdlib>
#include <optional>
#include <thread>

using namespace gr::sparseais;

// GNU Radio's library was built without the sanitizer. It takes this in place of its own, which
// locks the same mutex, so that the writes to a queue are seen.
void gr::basic_block::_post(pmt::pmt_t port, pmt::pmt_t message)
{
    const gr::thread::scoped_lock lock(mutex);
    msg_queue.at(port).push_back(message);
    global_block_registry.notify_blk(symbol_name());
}

namespace {

const auto no_streams = gr::io_signature::make(0, 0, 0);
const auto bytes = gr::io_signature::make(1, 1, 1);

struct Source : gr::block {
    Source() : gr::block("source", no_streams, bytes) {}

    int general_work(int, gr_vector_int&, gr_vector_const_void_star&, gr_vector_void_star&) override
    {
        if (!backlog)
            backlog.emplace(this);
        backlog->wait();
        return backlog->ended() ? WORK_DONE : 1;
    }

    std::optional<Backlog> backlog;
};

struct Publisher : gr::block {
    Publisher() : gr::block("publisher", bytes, no_streams) { message_port_register_out(port); }

    int general_work(int, gr_vector_int& counts, gr_vector_const_void_star&,
                     gr_vector_void_star&) override
    {
        for (int k = 0; k < counts[0]; ++k)
            message_port_pub(port, pmt::PMT_T);
        consume_each(counts[0]);
        return 0;
    }

    const pmt::pmt_t port = pmt::mp("bursts");
};

struct SlowSink : gr::block {
    SlowSink() : gr::block("sink", no_streams, no_streams)
    {
        message_port_register_in(pmt::mp("bursts"));
        set_msg_handler(pmt::mp("bursts"), [this](const pmt::pmt_t&) {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
            taken.fetch_add(1, std::memory_order_relaxed);
        });
    }

    std::atomic<int> taken{0};
};

} // namespace

int main()
{
    const auto top = gr::make_top_block("race");
    const auto source = gnuradio::make_block_sptr<Source>();
    const auto publisher = gnuradio::make_block_sptr<Publisher>();
    const auto sink = gnuradio::make_block_sptr<SlowSink>();
    top->connect(source, 0, publisher, 0);
    top->msg_connect(publisher, "bursts", sink, "bursts");
    top->start();
    while (sink->taken.load(std::memory_order_relaxed) < 3000)
        std::this_thread::yield();
    const Backlog backlog(source.get());
    end_stream(source);
    while (!backlog.drained())
        std::this_thread::yield();
    top->wait();
    // ControlPort's server has a race of its own in its destructor.
    std::_Exit(0);
}

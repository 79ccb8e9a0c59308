// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparseais/line_sink.h>

#include "ais/nmea.h"
#include "blocks/dict_values.h"
#include "io/outlet.h"

#include <gnuradio/io_signature.h>

#include <chrono>
#include <system_error>
#include <thread>

namespace gr::sparseais {
namespace {

constexpr std::size_t max_batch = 128;
constexpr int patience_ms = 50;

class line_sink_impl : public line_sink {
public:
    line_sink_impl(const std::string& destination, const std::string& tag, bool live,
                   formatter format)
        : gr::block("line_sink", gr::io_signature::make(0, 0, 0), gr::io_signature::make(0, 0, 0)),
          d_writer(tag), d_outlet(io::Outlet::open(destination)), d_tagged(!tag.empty()),
          d_stamps_now(live), d_live(live), d_format(format ? std::move(format) : nmea_lines)
    {
        message_port_register_in(d_port);
        set_msg_handler(d_port, [this](const pmt::pmt_t& pdu) { handle(pdu); });
    }

    void write(const std::vector<std::string>& texts) override
    {
        for (const auto& text : texts)
            d_outlet->send(text);
        while (!flush(d_live && d_stalled ? 0 : patience_ms) && !d_live && !d_error)
            boost::this_thread::interruption_point();
    }

    bool stop() override
    {
        flush(4 * patience_ms);
        return true;
    }

    void set_live(bool live) override { d_live = live; }
    std::uint64_t messages() const override { return d_messages; }
    std::uint64_t missed() const override { return d_outlet->missed(); }
    int error() const override { return d_error; }

private:
    static std::vector<std::string> nmea_lines(const std::vector<message>& batch)
    {
        std::vector<std::string> texts(batch.size());
        for (std::size_t k = 0; k < batch.size(); ++k)
            for (const auto& sentence : batch[k].nmea)
                texts[k].append(sentence).append("\r\n");
        return texts;
    }

    void handle(const pmt::pmt_t& pdu)
    {
        warn_on_error([&] { add(pdu); });
        const bool caught_up = empty_p(d_port);
        if (!d_batch.empty() && (caught_up || d_batch.size() == max_batch))
            warn_on_error([&] { write(d_format(std::exchange(d_batch, {}))); });
        // A recording gives thousands of bursts a second. Waking for each costs more than its line.
        if (caught_up && !d_live && empty_p(d_port))
            std::this_thread::sleep_for(std::chrono::milliseconds(4));
    }

    /// An exception would end this thread, and leave the source waiting for it.
    template <class Step>
    void warn_on_error(Step step)
    {
        try {
            step();
        } catch (const std::exception& error) {
            d_logger->warn("ignored a message: {}", error.what());
        }
    }

    void add(const pmt::pmt_t& pdu)
    {
        const auto values = dict_values(pmt::car(pdu), d_keys);
        const auto &payload = values[0], &channel = values[1], &unix_time = values[2];
        if (!payload || !pmt::length(payload))
            return;
        if (pmt::length(payload) > ais::max_payload_bytes)
            throw std::invalid_argument("a burst's payload is longer than five slots can carry");
        const std::string letter = channel ? pmt::symbol_to_string(channel) : "A";
        if (letter != "A" && letter != "B")
            throw std::invalid_argument("a burst's channel is A or B");
        double time = d_tagged && unix_time ? pmt::to_double(unix_time) : 0;
        if (d_tagged && d_stamps_now && !time)
            time = std::time(nullptr);
        d_batch.push_back(
            {pmt::car(pdu), d_writer.sentences(pmt::u8vector_elements(payload), letter[0], time)});
        ++d_messages;
    }

    bool flush(int timeout_ms)
    {
        try {
            d_stalled = !d_outlet->flush(timeout_ms);
            d_error = 0;
            return !d_stalled;
        } catch (const std::system_error& error) {
            d_error = error.code().value();
            return false;
        }
    }

    const pmt::pmt_t d_port = pmt::mp("bursts");
    const std::vector<pmt::pmt_t> d_keys{pmt::mp("payload"), pmt::mp("channel"),
                                         pmt::mp("unix_time")};
    ais::NmeaWriter d_writer;
    const std::unique_ptr<io::Outlet> d_outlet;
    const bool d_tagged;
    const bool d_stamps_now;
    std::atomic<bool> d_live;
    bool d_stalled = false;
    const formatter d_format;
    std::vector<message> d_batch;
    std::atomic<std::uint64_t> d_messages{0};
    std::atomic<int> d_error{0};
};

} // namespace

line_sink::sptr line_sink::make(const std::string& destination, const std::string& tag, bool live,
                                formatter format)
{
    return gnuradio::make_block_sptr<line_sink_impl>(destination, tag, live, std::move(format));
}

} // namespace gr::sparseais

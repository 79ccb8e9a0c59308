// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparseais/line_sink.h>

#include "ais/protocol/nmea.h"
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
          writer_(tag), outlet_(io::Outlet::open(destination)), tagged_(!tag.empty()),
          stamps_now_(live), live_(live), format_(format ? std::move(format) : nmea_lines)
    {
        message_port_register_in(port_);
        set_msg_handler(port_, [this](const pmt::pmt_t& pdu) { handle(pdu); });
    }

    void write(const std::vector<std::string>& texts) override
    {
        for (const auto& text : texts)
            outlet_->send(text);
        while (!flush(live_ && stalled_ ? 0 : patience_ms) && !live_ && !error_)
            boost::this_thread::interruption_point();
    }

    bool stop() override
    {
        flush(4 * patience_ms);
        return true;
    }

    void set_live(bool live) override { live_ = live; }
    std::uint64_t messages() const override { return messages_; }
    std::uint64_t missed() const override { return outlet_->missed(); }
    int error() const override { return error_; }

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
        const bool caught_up = empty_p(port_);
        if (!batch_.empty() && (caught_up || batch_.size() == max_batch))
            warn_on_error([&] { write(formatted(std::exchange(batch_, {}))); });
        // A recording gives thousands of bursts a second. Waking for each costs more than its line.
        if (caught_up && !live_ && empty_p(port_))
            std::this_thread::sleep_for(std::chrono::milliseconds(4));
    }

    /// A message that cannot be formatted costs the rest of its batch nothing.
    std::vector<std::string> formatted(const std::vector<message>& batch)
    {
        try {
            return format_(batch);
        } catch (const std::exception&) {
            std::vector<std::string> texts;
            for (const auto& one : batch)
                warn_on_error([&] { texts.push_back(format_({one}).at(0)); });
            return texts;
        }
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
        const auto values = dict_values(pmt::car(pdu), keys_);
        const auto &payload = values[0], &channel = values[1], &unix_time = values[2];
        if (!payload || !pmt::length(payload))
            return;
        if (pmt::length(payload) > ais::max_payload_bytes)
            throw std::invalid_argument("a burst's payload is longer than five slots can carry");
        const std::string letter = channel ? pmt::symbol_to_string(channel) : "A";
        if (letter != "A" && letter != "B")
            throw std::invalid_argument("a burst's channel is A or B");
        double time = tagged_ && unix_time ? pmt::to_double(unix_time) : 0;
        if (tagged_ && stamps_now_ && !time)
            time = std::time(nullptr);
        batch_.push_back(
            {pmt::car(pdu), writer_.sentences(pmt::u8vector_elements(payload), letter[0], time)});
        ++messages_;
    }

    bool flush(int timeout_ms)
    {
        try {
            stalled_ = !outlet_->flush(timeout_ms);
            error_ = 0;
            return !stalled_;
        } catch (const std::system_error& error) {
            error_ = error.code().value();
            return false;
        }
    }

    const pmt::pmt_t port_ = pmt::mp("bursts");
    const std::vector<pmt::pmt_t> keys_{pmt::mp("payload"), pmt::mp("channel"),
                                        pmt::mp("unix_time")};
    ais::NmeaWriter writer_;
    const std::unique_ptr<io::Outlet> outlet_;
    const bool tagged_;
    const bool stamps_now_;
    std::atomic<bool> live_;
    bool stalled_ = false;
    const formatter format_;
    std::vector<message> batch_;
    std::atomic<std::uint64_t> messages_{0};
    std::atomic<int> error_{0};
};

} // namespace

line_sink::sptr line_sink::make(const std::string& destination, const std::string& tag, bool live,
                                formatter format)
{
    return gnuradio::make_block_sptr<line_sink_impl>(destination, tag, live, std::move(format));
}

} // namespace gr::sparseais

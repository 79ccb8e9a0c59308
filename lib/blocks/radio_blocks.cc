// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/radio_blocks.h"

#include "blocks/stream_clock.h"

#include <gnuradio/io_signature.h>

#include <sys/socket.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

namespace gr::sparseais {
namespace {

// Half of it takes one of rtl_tcp's buffers whole, so that the receiver wakes once for that.
constexpr long buffer_samples = 5 << 16;
constexpr std::chrono::milliseconds patience{100};

gr::io_signature::sptr streams(int count, int item_bytes)
{
    return gr::io_signature::make(count, count, item_bytes);
}

double seconds_between(const pmt::pmt_t& from, const pmt::pmt_t& to)
{
    const auto whole = [](const auto& time) { return pmt::to_uint64(pmt::tuple_ref(time, 0)); };
    const auto fraction = [](const auto& time) { return pmt::to_double(pmt::tuple_ref(time, 1)); };
    return static_cast<std::int64_t>(whole(to) - whole(from)) + (fraction(to) - fraction(from));
}

} // namespace

queue_source::queue_source(std::shared_ptr<io::SampleQueue> queue, int antennas,
                           const std::string& format, hook on_start, hook on_stop)
    : sync_block("radio_source", streams(0, 0),
                 streams(antennas, io::SampleFormat::parse(format).sample_bytes())),
      queue_(std::move(queue)), packed_(!io::SampleFormat::parse(format).is_native_float()),
      on_start_(std::move(on_start)), on_stop_(std::move(on_stop))
{
    for (int antenna = 0; antenna < antennas; ++antenna)
        set_min_output_buffer(antenna, packed_ ? buffer_samples : buffer_samples / 2);
    // work() does the waiting. The scheduler would add 250 ms to each call that came up empty.
    set_blkd_input_timer_value(0);
}

bool queue_source::start()
{
    backlog_.emplace(this);
    on_start_();
    return true;
}

bool queue_source::stop()
{
    on_stop_();
    backlog_.reset();
    return true;
}

int queue_source::work(int room, gr_vector_const_void_star&, gr_vector_void_star& outputs)
{
    if (taken_ == chunk_.count) {
        // Better a counted overflow than a queue of bursts that grows without end.
        if (queue_->is_replay())
            backlog_->wait();
        else
            backlog_->wait_live();
        auto chunk = queue_->pop(patience);
        if (!chunk)
            return queue_->ended() ? WORK_DONE : read_socket(room, outputs[0]);
        if (chunk->antennas != outputs.size())
            return WORK_DONE;
        chunk_ = std::move(*chunk);
        taken_ = 0;
        tag(chunk_);
    }
    return unqueue(room, outputs);
}

int queue_source::read_socket(int room, void* output)
{
    static const auto cu8 = io::SampleFormat::parse("cu8");
    if (!packed_ && unconverted_.size() < room * cu8.sample_bytes())
        unconverted_.resize(room * cu8.sample_bytes());
    const io::Chunk chunk =
        queue_->read(packed_ ? static_cast<std::uint8_t*>(output) : unconverted_.data(), room);
    if (!packed_)
        cu8.convert(unconverted_.data(), chunk.count, static_cast<float*>(output));
    tag(chunk);
    return chunk.count;
}

int queue_source::unqueue(int room, gr_vector_void_star& outputs)
{
    const std::size_t count = std::min<std::size_t>(room, chunk_.count - taken_);
    const std::size_t sample_bytes = chunk_.format.sample_bytes();
    for (std::size_t antenna = 0; antenna < outputs.size(); ++antenna) {
        const auto* first = &chunk_.bytes[(antenna * chunk_.count + taken_) * sample_bytes];
        if (packed_)
            std::memcpy(outputs[antenna], first, count * sample_bytes);
        else
            chunk_.format.convert(first, count, static_cast<float*>(outputs[antenna]));
    }
    taken_ += count;
    return count;
}

void queue_source::tag(const io::Chunk& chunk)
{
    if (!chunk.mark)
        return;
    for (const tag_t& tag : time_tags(nitems_written(0), *chunk.mark))
        for (int antenna = 0; antenna < output_signature()->max_streams(); ++antenna)
            add_item_tag(antenna, tag);
}

frame_sink::frame_sink(int socket, double rate, int antennas, int sample_bytes, int batch)
    : block("frame_sink", streams(antennas, sample_bytes), streams(0, 0)), socket_(socket),
      batch_(batch), header_{rate, 0, std::uint32_t(antennas), 0, std::uint32_t(sample_bytes), 0}
{
}

bool frame_sink::start()
{
    // An empty frame says that the device is open.
    send({}, 0, 0);
    return true;
}

void frame_sink::forecast(int, gr_vector_int& required)
{
    std::fill(required.begin(), required.end(), batch_);
}

int frame_sink::general_work(int, gr_vector_int& available, gr_vector_const_void_star& inputs,
                             gr_vector_void_star&)
{
    const std::size_t count = *std::min_element(available.begin(), available.end());
    std::vector<gr::tag_t> tags;
    get_tags_in_window(tags, 0, 0, count);
    std::map<std::uint64_t, pmt::pmt_t> times;
    for (const auto& tag : tags)
        if (tag.key == pmt::mp("rx_time"))
            times[tag.offset] = tag.value;
        else if (tag.key == pmt::mp("rx_rate"))
            times.try_emplace(tag.offset);

    std::size_t first = 0;
    for (const auto& [offset, time] : times) {
        const std::size_t end = offset - nitems_read(0);
        send(inputs, std::exchange(first, end), end);
        header_.gap_s = gap_before(offset, time);
    }
    send(inputs, first, count);
    consume_each(count);
    return 0;
}

double frame_sink::gap_before(std::uint64_t offset, const pmt::pmt_t& time)
{
    const double passed = offset - std::exchange(last_offset_, offset);
    const pmt::pmt_t last_time = std::exchange(last_time_, time);
    if (offset == 0)
        return 0;
    if (!time || !last_time)
        return NAN;
    const double missing = std::round(seconds_between(last_time, time) * header_.rate) - passed;
    return missing < 0 ? NAN : missing / header_.rate;
}

void frame_sink::send(const gr_vector_const_void_star& inputs, std::size_t first, std::size_t end)
{
    header_.count = end - first;
    frame_.assign(reinterpret_cast<const char*>(&header_), sizeof header_);
    header_.gap_s = 0;
    for (const void* input : inputs)
        frame_.append(static_cast<const char*>(input) + first * header_.sample_bytes,
                      header_.count * header_.sample_bytes);
    // If the reader has left, the process's main thread sees it too, and stops the flowgraph.
    for (std::size_t sent = 0; sent < frame_.size();) {
        const auto more = ::send(socket_, &frame_[sent], frame_.size() - sent, MSG_NOSIGNAL);
        if (more < 0 && errno != EINTR)
            return;
        sent += std::max<ssize_t>(more, 0);
    }
}

} // namespace gr::sparseais

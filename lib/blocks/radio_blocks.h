// SPDX-License-Identifier: GPL-3.0-or-later
// The two ends of a radio's path that touch every sample. The rest is in python/sparseais/radios.
#pragma once

#include "blocks/flow_control.h"
#include "io/sample_queue.h"

#include <gnuradio/sync_block.h>

#include <functional>

namespace gr::sparseais {

/// A stream per antenna from a queue, with time tags wherever a chunk has a mark. It ends when the
/// queue does.
class queue_source : public gr::sync_block {
public:
    using hook = std::function<void()>;

    /// The streams' `format` is "cf32", or else that of all the queue's samples.
    queue_source(std::shared_ptr<io::SampleQueue> queue, int antennas, const std::string& format,
                 hook on_start, hook on_stop);

    bool start() override;
    bool stop() override;
    int work(int room, gr_vector_const_void_star&, gr_vector_void_star& outputs) override;

private:
    int read_socket(int room, void* output);
    int unqueue(int room, gr_vector_void_star& outputs);
    void tag(const io::Chunk& chunk);

    const std::shared_ptr<io::SampleQueue> queue_;
    const bool packed_;
    const hook on_start_, on_stop_;
    std::optional<Backlog> backlog_;
    io::Chunk chunk_;
    std::size_t taken_ = 0;
    std::vector<std::uint8_t> unconverted_;
};

/// Writes what a stock SoapySDR or UHD source gives to a socket, in frames that tell of its gaps.
/// After an overflow those blocks tag "rx_rate", and "rx_time" if the device has a clock.
class frame_sink : public gr::block {
public:
    /// Each antenna's samples follow it. radios/device.py reads it as FRAME.
    struct header {
        double rate;
        /// Seconds that are missing before these samples, or NaN if that is not known.
        double gap_s;
        std::uint32_t antennas, count, sample_bytes, padding;
    };

    /// Waits for `batch` samples at a time, since each frame wakes the reader.
    frame_sink(int socket, double rate, int antennas, int sample_bytes, int batch);

    bool start() override;
    void forecast(int, gr_vector_int& required) override;
    int general_work(int, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star&) override;

private:
    double gap_before(std::uint64_t offset, const pmt::pmt_t& time);
    void send(const gr_vector_const_void_star& inputs, std::size_t first, std::size_t end);

    const int socket_, batch_;
    header header_;
    std::uint64_t last_offset_ = 0;
    pmt::pmt_t last_time_;
    std::string frame_;
};

} // namespace gr::sparseais

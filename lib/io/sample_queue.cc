// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_queue.h"

namespace gr::sparseais::io {

void SampleQueue::set_stream(double rate, double latency_s, bool silent_losses)
{
    const std::lock_guard lock(mutex_);
    rate_ = rate;
    clock_.emplace(rate, latency_s, silent_losses);
    meter_.emplace(rate);
}

void SampleQueue::skip(std::optional<double> seconds, bool overflow)
{
    const std::lock_guard lock(mutex_);
    clock_.value().skip(seconds);
    mishaps_.overflows += overflow;
    overflowed_ = overflow || (overflowed_ && seconds);
}

void SampleQueue::stamp(Chunk& chunk, std::size_t waiting, const HostTime& arrival)
{
    chunk.mark = clock_.value().stamp(chunk.count, waiting, arrival);
    const bool overflowed = std::exchange(overflowed_, false);
    if (!chunk.mark)
        return;
    mishaps_.overflows += clock_->silent_loss_s() > 0;
    const double dropped_s = overflowed ? *chunk.mark->lost_s : clock_->silent_loss_s();
    mishaps_.dropped_samples += std::llround(dropped_s * rate_);
}

void SampleQueue::push(Chunk chunk)
{
    const HostTime arrival = HostTime::now();
    std::unique_lock lock(mutex_);
    stamp(chunk, 0, arrival);
    if (chunk.antennas == 1 && chunk.format.kind == SampleFormat::Kind::unsigned_integer &&
        chunk.format.value_bytes == 1)
        meter_->take(chunk.bytes.data(), chunk.count);
    for_radio_.wait(lock, [&] { return queued_samples_ < rate_ || closed_; });
    queued_samples_ += chunk.count;
    chunks_.push_back(std::move(chunk));
    lock.unlock();
    for_flowgraph_.notify_all();
}

std::optional<Chunk> SampleQueue::pop(std::chrono::milliseconds patience)
{
    std::unique_lock lock(mutex_);
    for_flowgraph_.wait_for(lock, patience,
                            [&] { return !chunks_.empty() || closed_ || is_readable(); });
    if (chunks_.empty())
        return {};
    Chunk chunk = std::move(chunks_.front());
    chunks_.pop_front();
    queued_samples_ -= chunk.count;
    for_radio_.notify_all();
    return chunk;
}

void SampleQueue::lend(std::shared_ptr<SampleSocket> socket)
{
    const std::lock_guard lock(mutex_);
    if (socket_)
        socket_->hang_up();
    socket_ = std::move(socket);
    meter_.value().forget_pairing();
    for_flowgraph_.notify_all();
}

bool SampleQueue::is_readable() const
{
    return socket_ && socket_->state() == SampleSocket::State::open && !closed_;
}

Chunk SampleQueue::read(std::uint8_t* out, std::size_t most)
{
    Chunk chunk;
    std::unique_lock lock(mutex_);
    if (!is_readable())
        return chunk;
    const auto socket = socket_;
    lock.unlock();
    const std::size_t count = socket->read(out, most);
    lock.lock();
    if (count && socket == socket_) {
        chunk.count = count;
        waiting_samples_ = socket->waiting();
        stamp(chunk, waiting_samples_, HostTime::now());
        if (meter_->take(out, count) || socket->lacks_a_byte()) {
            socket->pair_anew();
            meter_->forget_pairing();
            ++mishaps_.lost_bytes;
            lost_a_byte_ = true;
        }
    }
    if (has_news())
        for_radio_.notify_all();
    return chunk;
}

bool SampleQueue::has_news() const
{
    return !is_readable() || lost_a_byte_ || meter_->seconds() >= wanted_levels_s_;
}

void SampleQueue::await_news(double levels_s)
{
    std::unique_lock lock(mutex_);
    wanted_levels_s_ = levels_s;
    for_radio_.wait(lock, [&] { return has_news(); });
    lost_a_byte_ = false;
}

std::optional<Levels> SampleQueue::take_levels(double seconds)
{
    const std::lock_guard lock(mutex_);
    if (meter_.value().seconds() < seconds)
        return std::nullopt;
    return meter_->restart(0);
}

void SampleQueue::blind_levels(double seconds)
{
    const std::lock_guard lock(mutex_);
    meter_.value().restart(seconds + waiting_samples_ / rate_);
}

Mishaps SampleQueue::mishaps() const
{
    const std::lock_guard lock(mutex_);
    return mishaps_;
}

bool SampleQueue::is_replay() const
{
    const std::lock_guard lock(mutex_);
    return clock_ && clock_->is_replay();
}

void SampleQueue::set_closed(bool closed)
{
    const std::lock_guard lock(mutex_);
    closed_ = closed;
    for_radio_.notify_all();
    for_flowgraph_.notify_all();
}

bool SampleQueue::ended() const
{
    const std::lock_guard lock(mutex_);
    return closed_ && chunks_.empty();
}

} // namespace gr::sparseais::io

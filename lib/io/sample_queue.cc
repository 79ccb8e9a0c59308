// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_queue.h"

namespace gr::sparseais::io {

void SampleQueue::push(Chunk chunk, std::size_t limit)
{
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return samples_ < limit || closed_; });
    samples_ += chunk.count;
    chunks_.push_back(std::move(chunk));
    lock.unlock();
    changed_.notify_all();
}

std::optional<Chunk> SampleQueue::pop(std::chrono::milliseconds patience)
{
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, patience, [&] { return !chunks_.empty() || closed_; });
    if (chunks_.empty())
        return {};
    Chunk chunk = std::move(chunks_.front());
    chunks_.pop_front();
    samples_ -= chunk.count;
    changed_.notify_all();
    return chunk;
}

void SampleQueue::set_closed(bool closed)
{
    const std::lock_guard lock(mutex_);
    closed_ = closed;
    changed_.notify_all();
}

bool SampleQueue::ended() const
{
    const std::lock_guard lock(mutex_);
    return closed_ && chunks_.empty();
}

} // namespace gr::sparseais::io

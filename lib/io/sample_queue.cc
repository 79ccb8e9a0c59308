// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/sample_queue.h"

namespace gr::sparseais::io {

void SampleQueue::push(Chunk chunk, std::size_t limit)
{
    std::unique_lock lock(d_mutex);
    d_changed.wait(lock, [&] { return d_samples < limit || d_closed; });
    d_samples += chunk.count;
    d_chunks.push_back(std::move(chunk));
    lock.unlock();
    d_changed.notify_all();
}

std::optional<Chunk> SampleQueue::pop(std::chrono::milliseconds patience)
{
    std::unique_lock lock(d_mutex);
    d_changed.wait_for(lock, patience, [&] { return !d_chunks.empty() || d_closed; });
    if (d_chunks.empty())
        return {};
    Chunk chunk = std::move(d_chunks.front());
    d_chunks.pop_front();
    d_samples -= chunk.count;
    d_changed.notify_all();
    return chunk;
}

void SampleQueue::set_closed(bool closed)
{
    const std::lock_guard lock(d_mutex);
    d_closed = closed;
    d_changed.notify_all();
}

bool SampleQueue::ended() const
{
    const std::lock_guard lock(d_mutex);
    return d_closed && d_chunks.empty();
}

} // namespace gr::sparseais::io

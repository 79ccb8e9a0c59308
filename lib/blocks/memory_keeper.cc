// SPDX-License-Identifier: GPL-3.0-or-later
#include "blocks/memory_keeper.h"

#include "ais/memory/snapshot.h"

#include <chrono>
#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace gr::sparseais {
namespace {

namespace fs = std::filesystem;
/// A crash costs only this much, and a memory card is spared.
constexpr double saving_interval_s = 300;

double unix_s()
{
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

/// The file is whole or as it was, whenever the process ends.
std::string replace_file(const std::string& path, const std::string& text)
{
    const std::string draft = path + "." + std::to_string(getpid()) + ".part";
    std::ofstream file(draft);
    file << text;
    file.close();
    std::error_code error(file ? 0 : errno ? errno : EIO, std::generic_category());
    if (!error)
        fs::rename(draft, path, error);
    if (!error)
        return "";
    std::remove(draft.c_str());
    return "cannot save the ship memory in " + path + ": " + error.message();
}

} // namespace

MemoryKeeper::MemoryKeeper(bool enabled)
    : ships_(enabled ? std::make_unique<ais::memory::ShipMemory>() : nullptr)
{
}

MemoryKeeper::~MemoryKeeper() = default;

void MemoryKeeper::keep_in(const std::string& path)
{
    if (!ships_ || path.empty())
        return;
    std::error_code error;
    const fs::file_status found = fs::status(path, error);
    // Such as /dev/null.
    if (fs::is_character_file(found))
        return;
    std::ifstream file;
    if (fs::is_regular_file(found))
        file.open(path);
    // A power cut can leave a new file empty.
    const bool blank = !fs::exists(found) || (file.is_open() && file.peek() == EOF);
    if (!blank && !(file.is_open() && ais::memory::is_snapshot(file))) {
        fault_ = path + " is no ship memory that can be read, so it is left alone and none is kept";
        return;
    }
    path_ = path;
    try {
        if (!blank)
            *ships_ = ais::memory::restore(file, unix_s());
    } catch (const std::invalid_argument&) {
        fault_ = "the ship memory in " + path + " is damaged, so it starts afresh";
    }
}

void MemoryKeeper::start_saving(double now_s)
{
    saved_s_ = now_s;
    saving_ =
        std::async(std::launch::async, replace_file, path_, snapshot(*ships_, now_s, unix_s()));
}

void MemoryKeeper::tend(double now_s)
{
    if (saving_.valid() && saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
        fault_ = saving_.get();
    if (!path_.empty() && !saving_.valid() && now_s >= saved_s_ + saving_interval_s)
        start_saving(now_s);
}

void MemoryKeeper::close(double now_s)
{
    if (path_.empty())
        return;
    if (saving_.valid())
        saving_.wait();
    start_saving(now_s);
    if (std::string fault = saving_.get(); !fault.empty())
        fault_ = std::move(fault);
}

void MemoryKeeper::report(double now_s, receiver_status& status) const
{
    if (!ships_)
        return;
    status.ships = ships_->ships().size();
    status.utc_s = ships_->clock().utc_s(now_s);
    status.memory_fault = fault_;
}

} // namespace gr::sparseais

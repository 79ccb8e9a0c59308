// SPDX-License-Identifier: GPL-3.0-or-later
// From VDM and VDO sentences to whole messages.
#pragma once

#include "ais/logs/log_message.h"
#include "ais/logs/stamps.h"

#include <array>
#include <functional>

namespace gr::sparseais::ais {

/// One sentence's fields. They point into its line.
struct Fragment {
    /// The talker and the kind, as "AIVDM".
    std::string_view address;
    int count, number, fill;
    std::string_view sequence_id, text;
    char channel;
};

/// Where the first VDM or VDO sentence from `from` on starts, whatever its talker, or npos.
std::size_t find_sentence(std::string_view line, std::size_t from = 0);

/// Of a text that starts with a sentence. Throws std::invalid_argument if that is damaged.
Fragment parse_fragment(std::string_view sentence);

/// Joins fragments, also those that are interleaved with others or out of turn.
class FragmentJoiner {
public:
    using OnMessage = std::function<void(LogMessage&&)>;
    using OnFault = std::function<void(std::uint64_t line, const std::string& fault)>;

    FragmentJoiner(OnMessage on_message, OnFault on_fault);

    void add(const Fragment& fragment, const Stamp& stamp, std::uint64_t line);
    /// No sentence is coming for now, so a message that waits for the next one is given out.
    void pause();
    /// Reports what is still incomplete.
    void finish();

private:
    struct Partial {
        std::string address, sequence_id, group;
        int count, fill = 0;
        /// Bit k stands for fragment k + 1.
        unsigned present = 0;
        std::array<std::string, 9> texts;
        /// The first fragment's line, and its place among all sentences.
        std::uint64_t line, sentence;
        bool out_of_turn;
        LogMessage message;

        bool suits(const Fragment& fragment, const Stamp& stamp) const;
        bool has(int number) const { return present >> (number - 1) & 1; }
        bool whole() const { return present + 1 == 1u << count; }
    };

    void join(const Fragment& fragment, const Stamp& stamp, std::uint64_t line);
    void forget_stale();
    void abandon(std::size_t index);
    void deliver(std::size_t index);
    void deliver(LogMessage&& message, std::string_view text, int fill, std::uint64_t line);

    OnMessage on_message_;
    OnFault on_fault_;
    /// Oldest first. At most one is whole: it came out of turn, and waits for the next sentence.
    std::vector<Partial> partials_;
    std::uint64_t sentences_ = 0;
};

} // namespace gr::sparseais::ais

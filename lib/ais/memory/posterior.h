// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ais/memory/message_prior.h"
#include "ais/memory/random_symbols.h"
#include "ais/memory/ship.h"
#include "ais/protocol/frame.h"

namespace gr::sparseais::ais::memory {

/// A message is given out only if it is at most this likely to be wrong. Most are far surer:
/// benchmarks/wrong_messages.py counts the wrong ones.
constexpr double most_risk = 1e-4;

/// The likeliest message, and the chance that the samples are anything else.
struct Verdict {
    /// Empty if the burst is another ship's, or nobody's.
    Payload payload;
    Symbols symbols;
    double risk = 1;
};

/// The most symbols that the search reads for a message of this length, from the first of training.
constexpr int most_symbols(int bytes)
{
    return preamble_bits + 8 * bytes + crc_bits + flag_bits + 4 + bytes / 2;
}

/// A frame's bits after the opening flag: the message, any 16 bits, the closing flag, then
/// anything.
class FrameSource {
public:
    struct Cursor {
        MessagePrior::Cursor message;
        int bits = 0;
    };

    explicit FrameSource(MessagePrior& prior) : prior_(prior), data_bits_(8 * prior.bytes()) {}

    int frame_bits() const { return data_bits_ + crc_bits + flag_bits; }
    int bits(const Cursor& at) const { return at.bits; }
    bool is_stuffed(const Cursor& at) const { return at.bits < data_bits_ + crc_bits; }
    std::uint64_t context(const Cursor& at)
    {
        return at.bits < data_bits_ ? prior_.context(at.message) << 1 : at.bits << 1 | 1;
    }

    float chance_of_one(const Cursor& at) const
    {
        if (at.bits < data_bits_)
            return prior_.chance_of_one(at.message);
        const unsigned in_flag = at.bits - data_bits_ - crc_bits;
        return in_flag < flag_bits ? 0x7E >> in_flag & 1 : 0.5f;
    }

    void advance(Cursor& at, bool bit)
    {
        if (at.bits++ < data_bits_)
            prior_.advance(at.message, bit);
    }

private:
    MessagePrior& prior_;
    int data_bits_;
};

/// How hard a search tries.
struct Effort {
    Pruning paths;
    /// Of the lattice's halves.
    Pruning halves;
};

/// Finds the message of greatest prior times likelihood, and its posterior probability.
///
/// Some frame with a right CRC is always found, so that proves nothing by itself. Its rivals are
/// the other such frames, among them other ships' and other types; the frames that were not looked
/// at, of which the usual share have a right CRC; likewise a share for whatever the prior has
/// failed to foresee; and noise.
template <class Signal>
class PosteriorSearch {
public:
    /// Only a message of this sender and type can win.
    Verdict run(Signal& signal, const Symbols& preamble, MessagePrior& prior, Sender sender,
                int type, const Effort& effort)
    {
        if (!build_lattice(signal, preamble, prior, effort.paths))
            return {};
        // Most frames are settled by short lists.
        Verdict verdict;
        float worst_fit = -1;
        for (const float coarseness : {100.0f, 1.0f}) {
            auto frames = lattice_.valid_frames(coarseness * effort.halves.least_share,
                                                effort.halves.most_paths);
            if (frames.payload.empty() || sender_of(frames.payload) != sender ||
                message_type(frames.payload) != type) {
                verdict = {};
                continue;
            }
            if (frames.payload != verdict.payload) {
                verdict.symbols =
                    frame_symbols(frames.payload, preamble[0], preamble[1] != preamble[0]);
                verdict.payload = std::move(frames.payload);
                worst_fit = -1;
            }
            const double rivals = frames.rivals + std::exp(noise_log_odds - beam_.log_weight());
            const auto risk = [&](double unlisted) {
                const double doubt = std::exp(std::max(0.0f, worst_fit - usual_misfit));
                const double others =
                    rivals + valid_share * (unlisted + doubt * (beam_.dropped() + unforeseen));
                return others < INFINITY ? others / (frames.share + others) : 1;
            };
            if (worst_fit < 0 && risk(frames.unlisted) <= most_risk)
                worst_fit = misfit(signal, verdict.symbols,
                                   std::min<int>(verdict.symbols.size() - 1, beam_.next_step()));
            verdict.risk = risk(frames.unlisted);
            if (verdict.risk <= most_risk || risk(0) > most_risk)
                break;
        }
        return verdict;
    }

    /// Paths extended, or as much other work, over its whole life.
    std::int64_t work() const { return beam_.work() + lattice_.work() / 3; }

private:
    /// Rivals that end on the winner's level differ from it in an even number of bits, and one of
    /// the CRC's 16 checks is that parity.
    static constexpr double valid_share = 1.0 / (1 << 15);
    /// The prior's share for messages that it has no idea of. Because of it no message passes on
    /// its prior alone: the samples must also bear out its CRC.
    static constexpr double unforeseen = 2e-3;
    /// In nats. What was sent passes it in one burst of four, and each further nat in a third as
    /// many. A greater misfit shows that a better path was dropped, or never foreseen.
    static constexpr float usual_misfit = 4;
    /// The prior odds against a given ship's burst at a given time and carrier, at their worst.
    static constexpr double noise_log_odds = 15;
    /// The search ends once the dropped paths outweigh the rest by this, or the rest have lost this
    /// many nats against noise.
    static constexpr double hopeless_loss = 10, hopeless_fall = 30;

    bool build_lattice(Signal& signal, const Symbols& preamble, MessagePrior& prior,
                       const Pruning& pruning)
    {
        FrameSource source(prior);
        auto path = beam_.start(signal, preamble);
        for (int variant = 0; variant < prior.variants(); ++variant) {
            path.weight = prior.weight(variant);
            path.cursor.message = prior.start(variant);
            beam_.add(path);
        }
        lattice_.reset(prior.bytes());
        double highest = beam_.log_weight();
        for (int unmerged = 1;; ++unmerged) {
            beam_.grow(signal, source, pruning);
            highest = std::max(highest, beam_.log_weight());
            if (beam_.dropped() > hopeless_loss || !(beam_.log_weight() > highest - hopeless_fall))
                return false;
            const int bits = beam_.best().cursor.bits;
            if (bits >= source.frame_bits() - 1)
                break;
            if (beam_.next_step() >= most_symbols(prior.bytes()) - 1)
                return false;
            // Just after a byte, the fields that ended in it no longer keep paths apart.
            if ((bits % 8 == 2 && unmerged > 2) || unmerged == 12) {
                beam_.merge(source, lattice_, false);
                unmerged = 0;
            }
        }
        beam_.merge(source, lattice_, true);
        lattice_.weigh();
        return true;
    }

    PathBeam<Signal, FrameSource> beam_;
    Lattice lattice_;
};

} // namespace gr::sparseais::ais::memory

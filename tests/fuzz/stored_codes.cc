// SPDX-License-Identifier: GPL-3.0-or-later
// Damages the codes and dictionaries that an archive holds, and reads them as a replay would.
// Usage: fuzz_stored_codes FIRST_SEED COUNT
#include "ais/receiver.h"
#include "codec/code.h"
#include "fuzzing.h"

using namespace fuzzing;
using namespace gr::sparseais;

namespace {

void damage(Dice& dice, sparse::Bytes& bytes)
{
    do {
        const int at = dice.below(bytes.size() + 1);
        const int rest = bytes.size() - at;
        if (dice.one_in(8))
            bytes.erase(bytes.begin() + at, bytes.begin() + at + dice.below(rest + 1));
        else if (dice.one_in(8))
            bytes.insert(bytes.begin() + at, dice.below(3000), dice.below(256));
        else if (rest)
            bytes[at] ^= dice.one_in(2) ? 1 << dice.below(8) : dice.below(256);
    } while (dice.one_in(2));
}

codec::SharedDictionary random_dictionary(Dice& dice, codec::Mode mode)
{
    const bool real = mode == codec::Mode::paper;
    const std::size_t length = real ? sparse::paper_length : sparse::piece_length;
    Samples atoms(length * (1 + dice.below(70)));
    for (Complex& entry : atoms)
        entry = real ? dice.between(0.1f, 1) * (dice.one_in(2) ? 1 : -1) : dice.phasor(1);
    return std::make_shared<sparse::Dictionary>(
        sparse::Dictionary::store({atoms.data(), length, atoms.size() / length}));
}

Burst heard_burst(Dice& dice)
{
    Burst burst;
    const Samples clean = random_burst(dice);
    const float scale = dice.one_in(3) ? std::pow(10.0f, dice.between(-20, 11)) : 1;
    const float noise = dice.one_in(8) ? 0 : std::pow(10.0f, dice.between(-3, 0));
    burst.antennas = dice.one_in(4) ? 2 + dice.below(4) : 1;
    burst.noise_power = std::pow(scale * noise, 2.0f);
    for (int antenna = 0; antenna < burst.antennas; ++antenna) {
        const Complex gain = dice.phasor(scale);
        for (const Complex sample : clean)
            burst.samples.push_back(gain * (sample + dice.phasor(noise * dice.between(0, 2))));
    }
    burst = redemodulate(burst)[0];
    if (dice.one_in(8) && !burst.samples.empty())
        fuzzing::damage(dice, burst.samples);
    return burst;
}

bool survives(Dice& dice)
{
    const auto mode = codec::Mode(dice.below(3));
    const auto dictionary = random_dictionary(dice, mode);
    const codec::Code sound = codec::encode(heard_burst(dice), mode, dictionary);
    bool good = is_finite(codec::decode(sound, true));
    for (int trial = 0; trial < 100; ++trial) {
        try {
            codec::Code code = sound;
            code.dictionary = dictionary;
            if (dice.one_in(10)) {
                sparse::Bytes stored = dictionary->stored();
                damage(dice, stored);
                code.dictionary = std::make_shared<sparse::Dictionary>(stored);
            } else if (dice.one_in(10)) {
                code.dictionary = random_dictionary(dice, codec::Mode(dice.below(3)));
            } else {
                damage(dice, code.data);
            }
            Burst burst = codec::decode(code, !dice.one_in(10));
            // A code may leave these unknown, as it does for audio.
            burst.freq_offset_hz = burst.snr_db = 0;
            good &= is_finite(burst) && (!dice.one_in(20) || is_finite(redemodulate(burst)[0]));
        } catch (const std::invalid_argument&) {
            // A refusal is a right answer.
        }
    }
    return good;
}

} // namespace

int main(int argc, char** argv) { return try_seeds(argc, argv, survives); }

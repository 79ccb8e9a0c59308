// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/piece_choice.h"

#include <algorithm>
#include <numeric>

namespace gr::sparseais::sparse {
namespace {

using std::size_t;

/// Atoms with a greater squared correlation hold the same bits.
constexpr float most_alike = 0.92f;
/// What a squared jump between two pieces costs, in energy explained.
constexpr float jump_cost = 1.5f;

Complex unit(Complex value) { return value / (std::sqrt(power(value)) + 1e-9f); }

/// An atom's value half a sample beyond `edge`, going on from `within`.
Complex beyond(Complex edge, Complex within)
{
    return edge * unit(1.f + unit(edge * std::conj(within)));
}

struct Candidate {
    float fit;
    Complex start, end;
    /// The best that the pieces before it, and those after it, can add to its fit.
    float before = 0, after = 0;

    float total() const { return before + fit + after; }
};

float likeness(const Complex* a, const Complex* b)
{
    return power(std::transform_reduce(a, a + piece_length, b, Complex(), std::plus<>(),
                                       [](Complex x, Complex y) { return std::conj(x) * y; }));
}

} // namespace

std::vector<Choice> choose_atoms(Columns<Complex> pieces, const Dictionary& dictionary,
                                 size_t candidates, size_t joined)
{
    const auto atoms = dictionary.atoms();
    const size_t width = std::min(candidates, atoms.count);
    const auto matches = dictionary.pursuit().shortlist(pieces, width);
    std::vector<Candidate> grid;
    for (const auto& [index, weight] : matches) {
        const Complex* atom = atoms[index];
        grid.push_back({power(weight), weight * beyond(atom[0], atom[1]),
                        weight * beyond(atom[piece_length - 1], atom[piece_length - 2])});
    }
    const auto best_of = [&](size_t piece, auto score) {
        float best = -INFINITY;
        for (size_t k = piece * width; k < (piece + 1) * width; ++k)
            best = std::max(best, score(grid[k]));
        return best;
    };
    for (size_t piece = 1; piece < joined; ++piece)
        for (size_t k = 0, mirror = joined - 1 - piece; k < width; ++k) {
            Candidate &later = grid[piece * width + k], &earlier = grid[mirror * width + k];
            later.before = best_of(piece - 1, [&](const Candidate& other) {
                return other.before + other.fit - jump_cost * power(other.end - later.start);
            });
            earlier.after = best_of(mirror + 1, [&](const Candidate& other) {
                return other.after + other.fit - jump_cost * power(earlier.end - other.start);
            });
        }

    std::vector<Choice> choices;
    std::vector<size_t> order(width);
    for (size_t first = 0; first < grid.size(); first += width) {
        std::iota(order.begin(), order.end(), first);
        std::sort(order.begin(), order.end(),
                  [&](size_t a, size_t b) { return grid[a].total() > grid[b].total(); });
        Choice choice{matches[order[0]]};
        const auto rival = std::find_if(order.begin(), order.end(), [&](size_t k) {
            return likeness(atoms[choice.best.atom], atoms[matches[k].atom]) < most_alike;
        });
        if (rival != order.end()) {
            choice.rival = matches[*rival].atom;
            choice.lead = grid[order[0]].total() - grid[*rival].total();
        }
        choices.push_back(choice);
    }
    return choices;
}

} // namespace gr::sparseais::sparse

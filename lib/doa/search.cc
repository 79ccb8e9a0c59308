// SPDX-License-Identifier: GPL-3.0-or-later
#include "doa/search.h"

#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

namespace gr::sparseais::doa {
namespace {

/// The chance that noise passes for one more source.
constexpr double false_alarm_rate = 5e-4;
/// How far each half of a split point starts from it, in beamwidths.
constexpr double fission_distance = 0.15;

/// Larger arrays have low side lobes, and on larger grids the search for pairs takes too long.
constexpr int pair_search_antennas = 12, pair_search_points = 160;

/// The best fits of one number of sources.
struct Level {
    Fit independent, correlated;
    bool pairs_searched = false;

    /// Correlations must earn their parameters: independent sources pass this 1 time in 100.
    double correlation_penalty() const
    {
        const double pairs = independent.size() * (independent.size() - 1) / 2;
        return pairs + 2.33 * std::sqrt(pairs) + 1.5;
    }

    /// A correlated fit needs a source covariance of full rank, and so enough snapshots.
    static bool can_correlate(int size, double snapshots)
    {
        return size > 1 && snapshots > 2 * size;
    }

    const Fit& best(double snapshots) const
    {
        return can_correlate(correlated.size(), snapshots) &&
                       correlated.objective(snapshots) + correlation_penalty() <
                           independent.objective(snapshots)
                   ? correlated
                   : independent;
    }

    /// Minus the log likelihood, with the penalty but not the prior, which weighs on weak sources.
    double score(double snapshots) const
    {
        const Fit& fit = best(snapshots);
        return snapshots * fit.cost + fit.correlated * correlation_penalty();
    }

    double objective(double snapshots) const { return score(snapshots) + best(snapshots).prior; }
};

/// A way to add a source, and the rise in log likelihood that it promises.
struct Candidate {
    Fit start;
    double gain;
    bool fission;
};

class Search {
public:
    Search(const Array& array, const Observation& observation)
        : array_(array), observation_(observation), covariance_(observation.covariance()),
          snapshots_(observation.snapshots()),
          beam_powers_(beam_powers(array, covariance_, array.grid_steering())),
          threshold_(std::log(
              0.41 *
              std::max(2.0, (array.grid().back() - array.grid().front()) / array.beamwidth()) /
              false_alarm_rate)),
          // Each source costs a complex amplitude per snapshot and an angle, and the noise needs
          // something left over.
          capacity_(std::clamp(
              static_cast<int>((2 * array.antennas() * snapshots_ - 1) / (2 * snapshots_ + 1)), 1,
              array.antennas() - 1))
    {
        Fit& none = levels_.emplace_back().independent;
        none.noise = covariance_.trace() / array.antennas();
        none.cost = array.antennas() * (std::log(none.noise) + 1);
    }

    Fit fit(int sources)
    {
        while (size() < sources)
            if (!grow(-INFINITY))
                return spread_out(sources);
        try_nulls();
        // An early point may sit on a side lobe. If a source is still left over, add it and drop
        // whichever is least needed.
        for (int round = 0; sources > 1 && sources < capacity_ && round < sources; ++round)
            if (!grow(threshold_) || !shrink())
                break;
        return levels_[sources].best(snapshots_);
    }

    Fit count(double array_error)
    {
        // Two points in a row must fail, since a pair may only pay once both are in.
        const auto stalled = [&] {
            return size() > 1 && !earned(size() - 1, size(), snapshots_, array_error) &&
                   !earned(size() - 2, size() - 1, snapshots_, array_error);
        };
        for (int rounds = 4 * capacity_; size() < capacity_ && rounds > 0; --rounds) {
            const bool more = holds_more(array_error);
            if ((!more && stalled()) || !grow(more ? -INFINITY : threshold_ / 2))
                break;
            if (!more && !earned(size() - 1, size(), snapshots_, array_error))
                levels_.back().pairs_searched = true;
            else if (size() > 2)
                shrink();
        }
        // Only now is the rest known to be noise, which may have been oversampled.
        int chosen = choose(snapshots_, array_error);
        double snapshots = snapshots_;
        for (int before = -1; chosen > 0 && chosen != before;) {
            before = chosen;
            const Subspace space = subspace(levels_[chosen].best(snapshots));
            snapshots = std::min(snapshots, observation_.effective_snapshots(space.projector()));
            if (snapshots < snapshots_)
                chosen = std::min(chosen, choose(snapshots, array_error));
        }
        return levels_[chosen].best(snapshots);
    }

private:
    int size() const { return static_cast<int>(levels_.size()) - 1; }
    Subspace subspace(const Fit& fit) const { return {array_, covariance_, fit.points}; }

    /// Whether what the top level takes for noise is far from white. While many sources are still
    /// missing they pass for noise, and no single one of them seems to gain much.
    bool holds_more(double array_error) const
    {
        const int antennas = array_.antennas();
        Matrix inverse = covariance_;
        const double least_cost = inverse.invert() + antennas;
        if (snapshots_ < 2 * antennas || std::isnan(least_cost))
            return false;
        const Fit& fit = levels_.back().best(snapshots_);
        const int spare = antennas - fit.size();
        const double floor = spare / inverse.trace() * snapshots_ / (snapshots_ - antennas);
        const double signal = covariance_.trace() - antennas * fit.noise;
        // Twice what a perfect fit leaves, by chance.
        const double chance = antennas * antennas + threshold_;
        // Errors in the array leak from the sources, and make the noise uneven.
        const auto misfit = [&] { return std::min(fit.cost, uneven_cost(size())) - least_cost; };
        return spare * (fit.noise - floor) > array_error * (array_error * signal + spare * floor) &&
               snapshots_ * misfit() > chance &&
               observation_.effective_snapshots(subspace(fit).projector()) * misfit() > chance;
    }

    /// The rise in log likelihood when one more dimension, which holds `power`, becomes a source.
    double gain(const Subspace& space, double power) const
    {
        const int spare = array_.antennas() - space.steering.columns() - 1;
        const double rest = std::max(space.residual - power, 1e-10) / spare;
        if (power <= space.noise)
            return 0;
        return -snapshots_ * (std::log(power / space.noise) + spare * std::log(rest / space.noise));
    }

    /// The highest peak of the residual on the coarse grid, and any that rival it.
    void add_new_points(const Fit& fit, const Subspace& space, std::vector<Candidate>& out) const
    {
        const Reals left = residual_powers(space, array_.grid_steering(), beam_powers_);
        const Reals& grid = array_.grid();
        const int count = static_cast<int>(grid.size());
        std::vector<std::pair<double, double>> peaks;
        peaks.reserve(count);
        for (int i = 0; i < count; ++i) {
            const bool edge = !array_.grid_wraps() && (i == 0 || i == count - 1);
            const double before = edge && i == 0 ? 0 : left[i ? i - 1 : count - 1];
            const double after = edge && i > 0 ? 0 : left[i + 1 < count ? i + 1 : 0];
            if (left[i] < before || left[i] < after || left[i] == 0)
                continue;
            const double bend = 2 * left[i] - before - after;
            const double shift = edge || bend <= 0 ? 0 : (after - before) / (2 * bend);
            peaks.emplace_back(left[i] + bend * shift * shift / 2,
                               grid[i] + shift * (grid[1] - grid[0]));
        }
        // Only an even line is sure to have no side lobe near the height of its main lobe.
        const bool plain = array_.spacing() > 0 && array_.grid_wraps();
        const auto end = peaks.begin() + std::min<std::size_t>(plain ? 1 : 3, peaks.size());
        std::partial_sort(peaks.begin(), end, peaks.end(), std::greater<>());
        for (auto peak = peaks.begin(); peak != end && peak->first > 0.9 * peaks[0].first; ++peak) {
            Fit start;
            start.points = fit.points;
            start.powers = fit.powers;
            start.points.push_back(array_.confine(peak->second));
            start.powers.push_back(std::max(peak->first - space.noise, 0.1 * space.noise) /
                                   array_.antennas());
            out.push_back({std::move(start), gain(space, peak->first), false});
        }
    }

    /// Two sources that share a point leave power along its steering vector's derivative.
    void add_fission(const Fit& fit, const Subspace& space, std::vector<Candidate>& out) const
    {
        Matrix slopes = array_.slopes(fit.points, space.steering);
        slopes.add(-1, space.steering * (space.gram_inverse * inner(space.steering, slopes)));
        const Matrix heard = inner(covariance_, slopes);
        int parent = 0;
        double most = 0;
        for (int k = 0; k < fit.size(); ++k) {
            const double power = dot(slopes.column(k), heard.column(k), slopes.rows()).real() /
                                 dot(slopes.column(k), slopes.column(k), slopes.rows()).real();
            if (power > most)
                most = power, parent = k;
        }
        Fit start;
        start.points = fit.points;
        start.powers = fit.powers;
        start.powers.push_back(start.powers[parent] /= 2);
        const double distance = fission_distance * array_.beamwidth();
        start.points.push_back(array_.confine(fit.points[parent] + distance));
        start.points[parent] = array_.confine(fit.points[parent] - distance);
        out.push_back({std::move(start), gain(space, most), true});
    }

    /// Refines `start` under both models, and keeps in `level` whatever is better.
    void improve(Level& level, const Fit& start, bool thorough = false) const
    {
        Fit independent = refine(array_, covariance_, snapshots_, start);
        // The independent model draws close coherent sources onto one point.
        thorough = thorough || closest_pair(independent) < array_.beamwidth() / 2;
        Fit correlated = independent;
        if (independent.objective(snapshots_) < level.independent.objective(snapshots_))
            level.independent = std::move(independent);
        if (!Level::can_correlate(start.size(), snapshots_))
            return;
        const auto try_correlated = [&](Fit from, double to_beat) {
            from.correlated = true;
            from = refine(array_, covariance_, snapshots_, std::move(from), to_beat);
            if (from.objective(snapshots_) < level.correlated.objective(snapshots_))
                level.correlated = std::move(from);
        };
        const double to_beat =
            level.independent.objective(snapshots_) - level.correlation_penalty();
        try_correlated(std::move(correlated), thorough ? INFINITY : to_beat);
        if (thorough)
            try_correlated(start, INFINITY);
    }

    void improve_from(Level& level, const Reals& points) const
    {
        Fit start;
        start.points = points;
        const Subspace space = subspace(start);
        if (!space.valid())
            return;
        const Matrix sources = space.source_covariance();
        for (int k = 0; k < start.size(); ++k)
            start.powers.push_back(std::max(sources(k, k).real(), 0.01 * space.noise));
        improve(level, start, true);
    }

    /// The last resort, when the points so far have crowded together and leave no room for more.
    Fit spread_out(int sources)
    {
        const Reals& grid = array_.grid();
        Reals points;
        for (int k = 0; k < sources; ++k)
            points.push_back(grid.front() + (grid.back() - grid.front()) * (k + 0.5) / sources);
        levels_.resize(sources + 1);
        improve_from(levels_.back(), points);
        try_nulls();
        if (std::isinf(levels_.back().independent.cost))
            throw std::invalid_argument("the antennas cannot tell " + std::to_string(sources) +
                                        " sources apart inside the sector");
        return levels_.back().best(snapshots_);
    }

    /// Starts the top level afresh from the directions that lie farthest from the noise, which a
    /// high power of R^-1 picks out. One at a time goes astray when sources fill the array.
    void try_nulls()
    {
        Matrix noise = covariance_;
        if (size() < 3 || snapshots_ < array_.antennas() || std::isnan(noise.invert()))
            return;
        for (int squarings = 0; squarings < 3; ++squarings)
            noise = noise * noise;
        const Reals& grid = array_.grid();
        Reals fine;
        for (std::size_t i = 0; i < 4 * grid.size() + 2; ++i)
            fine.push_back(array_.confine(grid[0] + (grid[1] - grid[0]) * (i - 1.0) / 4));
        const Reals depths = beam_powers(array_, noise, array_.steering(fine));
        std::vector<std::pair<double, double>> nulls;
        for (std::size_t i = 1; i + 1 < fine.size(); ++i)
            if (depths[i] <= depths[i - 1] && depths[i] < depths[i + 1])
                nulls.emplace_back(depths[i], fine[i]);
        if (static_cast<int>(nulls.size()) < size())
            return;
        std::sort(nulls.begin(), nulls.end());
        Reals points;
        for (int k = 0; k < size(); ++k)
            points.push_back(nulls[k].second);
        improve_from(levels_.back(), points);
    }

    double closest_pair(const Fit& fit) const
    {
        double closest = INFINITY;
        for (int i = 0; i < fit.size(); ++i)
            for (int j = 0; j < i; ++j)
                closest =
                    std::min(closest, std::abs(array_.difference(fit.points[i], fit.points[j])));
        return closest;
    }

    /// Adds a level, unless no candidate promises `least_gain`.
    bool grow(double least_gain)
    {
        const Fit& fit = levels_.back().best(snapshots_);
        const Subspace space = subspace(fit);
        if (!space.valid())
            return false;
        std::vector<Candidate> candidates;
        add_new_points(fit, space, candidates);
        if (fit.size() > 0)
            add_fission(fit, space, candidates);
        double most = 0;
        for (const Candidate& candidate : candidates)
            most = std::max(most, candidate.gain);
        // Off an even line, a wrong pair can fit almost as well as the right one.
        if ((most > threshold_ || array_.spacing() == 0) && search_pairs())
            return grow(least_gain);
        if (most < least_gain)
            return false;

        Level level;
        for (const Candidate& candidate : candidates)
            if (!candidate.fission || 4 * candidate.gain + threshold_ > most ||
                std::isinf(level.independent.cost))
                improve(level, candidate.start);
        if (std::isinf(level.independent.cost))
            return false;
        levels_.push_back(std::move(level));
        if (size() == array_.antennas() - 1)
            search_pairs();
        return true;
    }

    /// Tries every pair of grid points in place of the top level's last two sources, since side
    /// lobes can add up to more than either. Returns true if that found a better fit.
    bool search_pairs()
    {
        Level& level = levels_.back();
        const Reals& grid = array_.grid();
        const int count = static_cast<int>(grid.size());
        if (size() < 2 || std::exchange(level.pairs_searched, true) ||
            array_.antennas() > pair_search_antennas || count > pair_search_points)
            return false;

        Reals points = levels_[size() - 2].best(snapshots_).points;
        std::vector<std::tuple<double, int, int>> pairs;
        points.push_back(0);
        for (int first = 0; first < count; ++first) {
            points.back() = grid[first];
            const Subspace space(array_, covariance_, points);
            if (!space.valid())
                continue;
            const Reals left = residual_powers(space, array_.grid_steering(), beam_powers_);
            const int second = std::max_element(left.begin(), left.end()) - left.begin();
            pairs.emplace_back(space.residual - left[second], std::min(first, second),
                               std::max(first, second));
        }
        std::sort(pairs.begin(), pairs.end());

        const double before = level.objective(snapshots_);
        std::vector<std::pair<int, int>> tried;
        for (const auto& [residual, first, second] : pairs) {
            const auto beside = [&, a = first, b = second](std::pair<int, int> other) {
                return std::abs(other.first - a) <= 1 && std::abs(other.second - b) <= 1;
            };
            if (tried.size() == 4 || std::any_of(tried.begin(), tried.end(), beside))
                continue;
            tried.emplace_back(first, second);
            points.back() = grid[first];
            points.push_back(grid[second]);
            improve_from(level, points);
            points.pop_back();
        }
        return level.objective(snapshots_) < before - 1;
    }

    /// Drops the least needed source of the top level. If that beats the level below, it replaces
    /// both, and the result is true.
    bool shrink()
    {
        const Fit& fit = levels_.back().best(snapshots_);
        const Subspace space = subspace(fit);
        if (!space.valid())
            return false;
        const Matrix sources = space.source_covariance();
        const auto need = [&](int k) { return (sources(k, k) / space.gram_inverse(k, k)).real(); };
        int weakest = 0;
        for (int k = 1; k < fit.size(); ++k)
            if (need(k) < need(weakest))
                weakest = k;

        Fit start = fit;
        start.correlated = false;
        start.points.erase(start.points.begin() + weakest);
        start.powers.erase(start.powers.begin() + weakest);
        Level level;
        improve(level, start);
        if (std::isinf(level.independent.cost) ||
            level.objective(snapshots_) > levels_[size() - 1].objective(snapshots_) - 1)
            return false;
        levels_.pop_back();
        levels_.back() = std::move(level);
        return true;
    }

    /// The largest number of sources that each earned their place.
    int choose(double snapshots, double array_error) const
    {
        int chosen = 0;
        for (int next = 1; next <= size(); ++next)
            if (earned(next - 1, next, snapshots, array_error) &&
                (chosen == next - 1 || earned(chosen, next, snapshots, array_error)))
                chosen = next;
        return chosen;
    }

    /// Whether the sources that level `more` has over level `fewer` are real.
    bool earned(int fewer, int more, double snapshots, double array_error) const
    {
        // The angles use up some of the noise's degrees of freedom, which counts when few are left.
        const double freedom = (array_.antennas() - more) * snapshots;
        const double trust = std::max(1 - 0.5 * more / freedom, 0.0);
        const double rise = levels_[fewer].score(snapshots) - levels_[more].score(snapshots);
        if (trust * rise < (more - fewer) * threshold_)
            return false;
        if (snapshots_ >= 2 * array_.antennas() &&
            snapshots * (uneven_cost(fewer) - uneven_cost(more)) < (more - fewer) * threshold_ / 2)
            return false;
        if (more == 1)
            return true;

        // Errors in the antennas' gains leak a little of each source, coherently, into other
        // directions, and make the noise uneven. A real source is stronger than the leak, or has a
        // signal of its own that is stronger than the unevenness.
        const Subspace before = subspace(levels_[std::max(fewer, 1)].best(snapshots));
        const Subspace after = subspace(levels_[more].best(snapshots));
        if (!before.valid() || !after.valid())
            return false;
        const int added = more - std::max(fewer, 1);
        const double floor = after.noise * (1 + unevenness(after));
        const double signal = covariance_.trace() - array_.antennas() * after.noise;
        const double leak =
            array_error * std::sqrt(std::max(signal, 0.0)) + 2 * std::sqrt(after.noise / snapshots);
        if (before.residual - after.residual >
            added * floor * (1 + 3 / std::sqrt(snapshots)) + leak * leak)
            return true;
        const auto log_volume = [](const Subspace& space) {
            return Matrix(space.beams).invert() - space.log_gram_determinant;
        };
        const double own = std::exp((log_volume(after) - log_volume(before)) / added);
        const double ratio = own / after.noise;
        return own > floor * (1 + 2 / std::sqrt(freedom)) &&
               snapshots * (ratio - 1 - std::log(ratio)) > threshold_ / 2;
    }

    double uneven_cost(int level) const
    {
        return cost_in_uneven_noise(array_, covariance_, levels_[level].best(snapshots_).points);
    }

    /// How much the noise may differ between antennas, as a share of its mean.
    double unevenness(const Subspace& space) const
    {
        const Matrix projector = space.projector(), rest = covariance_ * projector;
        Reals total, noise;
        for (int m = 0; m < array_.antennas(); ++m) {
            total.push_back(covariance_(m, m).real());
            if (const double share = projector(m, m).real(); share > 1e-3)
                noise.push_back(product_diagonal(projector, rest, m).real() / share / space.noise);
        }
        const auto range = [](const Reals& values) {
            const auto [least, most] = std::minmax_element(values.begin(), values.end());
            return *most - *least;
        };
        // The total also varies where coherent sources interfere, so it counts up to 1 dB each way.
        return std::max(std::clamp(range(total), 0.02, 0.6), range(noise));
    }

    const Array& array_;
    const Observation& observation_;
    const Matrix& covariance_;
    const double snapshots_;
    const Reals beam_powers_;
    /// The rise in log likelihood that one more source must bring.
    const double threshold_;
    const int capacity_;
    /// Entry k has k sources.
    std::vector<Level> levels_;
};

} // namespace

Reals beam_powers(const Array& array, const Matrix& covariance, const Matrix& steering)
{
    const int antennas = array.antennas();
    Reals powers(steering.columns());
    if (array.spacing() == 0) {
        const Matrix heard = inner(covariance, steering);
        for (int i = 0; i < steering.columns(); ++i)
            powers[i] = dot(steering.column(i), heard.column(i), antennas).real();
        return powers;
    }
    // On an even line only the sum of each diagonal matters.
    Matrix lags = Matrix::zero(antennas, 1);
    for (int j = 0; j < antennas; ++j)
        for (int i = j; i < antennas; ++i)
            lags(i - j, 0) += (i == j ? 1.0 : 2.0) * covariance(i, j);
    for (int i = 0; i < steering.columns(); ++i)
        powers[i] = (steering(0, i) * dot(steering.column(i), lags.column(0), antennas)).real();
    return powers;
}

Reals residual_powers(const Subspace& space, const Matrix& steering, const Reals& beam_powers)
{
    const int size = space.steering.columns(), antennas = steering.rows();
    const Matrix overlap = inner(space.steering, steering), share = space.gram_inverse * overlap;
    Matrix cross = space.beams * share;
    cross.add(-2, inner(space.response, steering));
    Reals powers(steering.columns());
    for (int i = 0; i < steering.columns(); ++i) {
        const double outside = antennas - dot(overlap.column(i), share.column(i), size).real();
        if (outside > 1e-3 * antennas)
            powers[i] = std::max(
                (beam_powers[i] + dot(share.column(i), cross.column(i), size).real()) / outside,
                0.0);
    }
    return powers;
}

Fit search(const Array& array, const Observation& observation, std::optional<int> sources,
           double array_error)
{
    Search search(array, observation);
    return sources ? search.fit(*sources) : search.count(array_error);
}

} // namespace gr::sparseais::doa

// SPDX-License-Identifier: GPL-3.0-or-later
// The fast method: grows a model one source at a time, by a new point from the coarse grid or by
// the fission of a point that it has.
#pragma once

#include "doa/observation.h"
#include "doa/scan.h"

namespace gr::sparseais::doa {

/// The best fits of one number of sources.
struct Level {
    Fit independent, correlated;
    bool pairs_searched = false;
    /// Worked out on demand, by the count.
    mutable std::optional<double> uneven_cost;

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

/// Keeps the best fits of 0, 1, 2... sources.
class Search {
public:
    Search(const Array& array, const Observation& observation);

    /// Throws std::invalid_argument if that many do not fit into the sector.
    Fit fit(int sources);

    /// The top level's number of sources.
    int size() const { return static_cast<int>(levels_.size()) - 1; }
    const Level& level(int sources) const { return levels_[sources]; }
    /// The most sources that the data can hold.
    int capacity() const { return capacity_; }
    /// The rise in log likelihood that one more source must bring.
    double threshold() const { return threshold_; }

    /// Adds a level, unless no candidate promises `least_gain`.
    bool grow(double least_gain);
    /// Drops the least needed source of the top level. If that beats the level below, it replaces
    /// both, and the result is true.
    bool shrink();
    /// Tries other places for the top level's last two sources, once. True if some fit better.
    bool search_pairs();
    /// The top level is not worth searching for a better fit.
    void settle() { levels_.back().pairs_searched = true; }

private:
    Subspace subspace(const Fit& fit) const { return {array_, covariance_, fit.points}; }
    double closest_pair(const Fit& fit) const;
    void improve(Level& level, const Fit& start, bool thorough = false) const;
    void improve_from(Level& level, const Reals& points) const;
    void try_nulls();
    Fit spread_out(int sources);

    const Array& array_;
    const Matrix& covariance_;
    const double snapshots_;
    const Scan scan_;
    const double threshold_;
    const int capacity_;
    std::vector<Level> levels_;
};

} // namespace gr::sparseais::doa

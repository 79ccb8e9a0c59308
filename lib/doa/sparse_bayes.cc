// SPDX-License-Identifier: GPL-3.0-or-later
// The snapshots enter every equation through their covariance R alone. With C = A diag(alpha) A^H +
// I / precision and w = C^-1 a, a point's posterior mean is alpha w^H y and its variance is
// alpha - alpha^2 a^H w, so no matrix as large as the grid is inverted.
#include "doa/sparse_bayes.h"

#include "doa/likelihood.h"

#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <string>

namespace gr::sparseais::doa {
namespace {

struct Point {
    double degrees, alpha;
    /// The mean of |mu|^2, and the posterior variance.
    double power = 0, variance = 0;
    /// Where the point lay before its last update.
    double last_degrees = degrees;
    /// OGSBI's beta, in radians.
    double offset = 0;
};

struct Peak {
    double degrees, power;
};

/// Aberth's iteration, for coefficients from the highest power down.
std::vector<Complex> roots(const std::vector<Complex>& coefficients)
{
    const int degree = static_cast<int>(coefficients.size()) - 1;
    std::vector<Complex> z(degree);
    for (int i = 0; i < degree; ++i)
        z[i] = std::polar(0.9, 2 * pi * i / degree + 0.4);
    double largest_move = 1;
    for (int sweep = 0; sweep < 60 && largest_move > 1e-14; ++sweep) {
        largest_move = 0;
        for (int i = 0; i < degree; ++i) {
            Complex value = 0, slope = 0, repulsion = 0;
            for (const Complex coefficient : coefficients) {
                slope = slope * z[i] + value;
                value = value * z[i] + coefficient;
            }
            for (int j = 0; j < degree; ++j)
                if (j != i)
                    repulsion += 1.0 / (z[i] - z[j]);
            const Complex move = value / (slope - value * repulsion);
            if (std::isfinite(abs2(move))) {
                z[i] -= move;
                largest_move = std::max(largest_move, abs2(move));
            }
        }
    }
    return z;
}

class Learner {
public:
    Learner(const Array& array, const Matrix& covariance, double snapshots, int active,
            Method method, const BayesParameters& parameters)
        : array_(array), covariance_(covariance), snapshots_(snapshots), active_(active),
          method_(method), parameters_(parameters), precision_(parameters.initial_precision)
    {
        const auto [low, high] = array.sector();
        for (int i = 0; low + i * parameters.grid_deg <= high + 1e-9; ++i)
            grid_.push_back({low + i * parameters.grid_deg, parameters.initial_alpha});
    }

    /// Table 1, step 2.
    void estimate_initially(int sources)
    {
        const double limit = parameters_.grid_deg * sources / (2 * parameters_.least_fission_deg);
        const double iterations = std::min<double>(limit, parameters_.max_iterations);
        double distance = parameters_.grid_deg / 2;
        for (int iteration = 1;; ++iteration, distance /= parameters_.step) {
            update();
            if (iteration >= iterations)
                break;
            if (distance >= parameters_.least_fission_deg) {
                // Equations 18 and 19.
                const int parent = strongest(1)[0];
                const Point& point = grid_[parent];
                split(parent,
                      point.degrees + (point.degrees < point.last_degrees ? -1 : 1) * distance);
            }
        }
        select();
        if (!parameters_.carry_alpha) {
            precision_ = parameters_.initial_precision;
            for (Point& point : grid_)
                point.alpha = parameters_.initial_alpha;
        }
    }

    /// Table 1, step 3.
    void converge()
    {
        fine_ = true;
        for (int iteration = 1;; ++iteration) {
            const double change = update();
            if (iteration >= parameters_.max_iterations)
                break;
            if (!(method_ == Method::gedoa && evolve()) && change < parameters_.tolerance)
                break;
        }
    }

    /// Table 1, step 5. The paper gives no rule, so each peak takes in the points beside it.
    BayesResult result(int peaks)
    {
        std::vector<Peak> found;
        for (const int i : strongest(size())) {
            const Point& point = grid_[i];
            const double degrees = point.degrees + point.offset * 180 / pi;
            const auto near = std::find_if(found.begin(), found.end(), [&](const Peak& peak) {
                return std::abs(peak.degrees - degrees) < parameters_.merge_deg;
            });
            if (near != found.end()) {
                near->degrees +=
                    (degrees - near->degrees) * point.alpha / (near->power + point.alpha);
                near->power += point.alpha;
            } else if (method_ == Method::paper || method_ == Method::gedoa || is_peak(i)) {
                found.push_back({degrees, point.alpha});
            }
        }
        std::sort(found.begin(), found.end(), [](Peak a, Peak b) { return a.power > b.power; });
        keep_needed(found, peaks);
        std::sort(found.begin(), found.end(), [](Peak a, Peak b) { return a.degrees < b.degrees; });
        BayesResult result{{}, {}, 1 / precision_, std::move(history_)};
        for (const Peak& peak : found) {
            result.angles_deg.push_back(peak.degrees);
            result.powers.push_back(peak.power);
        }
        return result;
    }

private:
    int size() const { return static_cast<int>(grid_.size()); }

    std::vector<int> strongest(int count) const
    {
        std::vector<int> order(size());
        std::iota(order.begin(), order.end(), 0);
        count = std::min(count, size());
        std::partial_sort(order.begin(), order.begin() + count, order.end(),
                          [&](int i, int j) { return grid_[i].power > grid_[j].power; });
        order.resize(count);
        return order;
    }

    /// Two points that share a source can both outweigh another source, so among peaks of like
    /// strength, those that add least to the fit go. `found` starts with the strongest.
    void keep_needed(std::vector<Peak>& found, std::size_t count) const
    {
        const std::size_t most = std::min<std::size_t>(count + 2, array_.antennas());
        while (found.size() > count && (found.size() > most || count == 0 ||
                                        found.back().power < found[count - 1].power / 4))
            found.pop_back();
        while (found.size() > count) {
            Reals residuals;
            for (const Peak& left_out : found) {
                Reals points;
                for (const Peak& peak : found)
                    if (&peak != &left_out)
                        points.push_back(array_.to_point(peak.degrees));
                const Subspace space(array_, covariance_, points);
                residuals.push_back(space.valid() ? space.residual : INFINITY);
            }
            found.erase(found.begin() +
                        (std::min_element(residuals.begin(), residuals.end()) - residuals.begin()));
        }
    }

    bool is_peak(int i) const
    {
        return (i == 0 || grid_[i].power >= grid_[i - 1].power) &&
               (i == size() - 1 || grid_[i].power >= grid_[i + 1].power);
    }

    /// Equations 10 to 17. Returns the relative change of alpha.
    double update()
    {
        const int antennas = array_.antennas();
        Reals sines;
        for (const Point& point : grid_)
            sines.push_back(array_.to_point(point.degrees));
        const Matrix on_grid = array_.steering(sines);
        Matrix steering = on_grid, slopes;
        if (method_ == Method::ogsbi) {
            slopes = array_.slopes(sines, on_grid);
            for (int i = 0; i < size(); ++i)
                for (int m = 0; m < antennas; ++m) {
                    slopes(m, i) *= std::sqrt(1 - sines[i] * sines[i]);
                    steering(m, i) += grid_[i].offset * slopes(m, i);
                }
        }
        Matrix weighted = steering;
        for (int i = 0; i < size(); ++i)
            for (int m = 0; m < antennas; ++m)
                weighted(m, i) *= grid_[i].alpha;
        const double noise = 1 / precision_;
        Matrix inverse = outer(weighted, steering);
        if (std::isnan(inverse.add_to_diagonal(noise).invert()))
            return 0;
        const Matrix filters = inner(inverse, steering), heard = inner(covariance_, filters);

        double explained = 0;
        for (int i = 0; i < size(); ++i) {
            Point& point = grid_[i];
            const double gain =
                point.alpha * dot(steering.column(i), filters.column(i), antennas).real();
            point.power = point.alpha * point.alpha *
                          dot(filters.column(i), heard.column(i), antennas).real();
            point.variance = point.alpha * std::max(1 - gain, 0.0);
            point.last_degrees = point.degrees;
            explained += gain;
        }

        const std::vector<int> active = strongest(active_);
        for (const int i : active) {
            // Equations 15 and 16, divided by T.
            const double phi = grid_[i].power + grid_[i].variance;
            std::vector<Complex> pull(antennas);
            for (int m = 0; m < antennas; ++m)
                pull[m] = noise * grid_[i].alpha *
                              (filters(m, i) - dot(inverse.column(m), heard.column(i), antennas)) -
                          phi * steering(m, i);
            if (method_ == Method::ogsbi)
                shift(grid_[i], phi, pull, on_grid.column(i), slopes.column(i));
            else
                move_to_root(i, phi, pull, steering.column(i));
        }

        double change = 0, length = 0;
        for (int i = 0; i < size(); ++i) {
            Point& point = grid_[i];
            // Equation 12, in a form that does not cancel.
            const double sum = snapshots_ * (point.power + point.variance);
            const double alpha = std::max(
                2 * sum /
                    (snapshots_ + std::sqrt(snapshots_ * snapshots_ + 4 * parameters_.rho * sum)),
                1e-100);
            change += (alpha - point.alpha) * (alpha - point.alpha);
            length += point.alpha * point.alpha;
            point.alpha = alpha;
            if (point.offset != 0 && std::find(active.begin(), active.end(), i) == active.end())
                point.offset = 0;
        }
        // Equation 13.
        const double misfit = noise * noise * product_trace(inverse * covariance_, inverse);
        precision_ = (snapshots_ * antennas + parameters_.a - 1) /
                     (parameters_.b + snapshots_ * (misfit + noise * explained));
        record();
        return std::sqrt(change / length);
    }

    /// Equations 14 and 17.
    void move_to_root(int i, double phi, const std::vector<Complex>& pull, const Complex* steering)
    {
        // The equations count phase from the first antenna.
        const int antennas = array_.antennas();
        std::vector<Complex> coefficients{phi * antennas * (antennas - 1) / 2};
        for (int m = 1; m < antennas; ++m)
            coefficients.push_back(double(m) * pull[m] * std::conj(steering[0]));
        const std::vector<Complex> all = roots(coefficients);
        const Complex root = *std::min_element(all.begin(), all.end(), [](Complex a, Complex b) {
            return std::abs(std::sqrt(abs2(a)) - 1) < std::abs(std::sqrt(abs2(b)) - 1);
        });
        const double here = array_.to_point(grid_[i].degrees);
        const double turn = std::arg(root * steering[0] * std::conj(steering[1]));
        const double degrees = array_.to_degrees(here - turn / (2 * pi * array_.spacing()));
        const double low =
            i > 0 ? (grid_[i - 1].degrees + grid_[i].degrees) / 2 : array_.sector()[0];
        const double high =
            i + 1 < size() ? (grid_[i].degrees + grid_[i + 1].degrees) / 2 : array_.sector()[1];
        if (degrees >= low && degrees <= high)
            grid_[i].degrees = degrees;
    }

    /// The same objective as `move_to_root`, with the steering vector taken to first order.
    void shift(Point& point, double phi, const std::vector<Complex>& pull, const Complex* steering,
               const Complex* slope) const
    {
        const int antennas = array_.antennas();
        const double length = phi * dot(slope, slope, antennas).real();
        const double push =
            (phi * dot(slope, steering, antennas) + dot(slope, pull.data(), antennas)).real();
        const double reach = parameters_.grid_deg / 2 * pi / 180;
        point.offset = length > 0 ? std::clamp(-push / length, -reach, reach) : 0;
    }

    /// Equations 21 and 23.
    void split(int parent, double degrees)
    {
        if (degrees < array_.sector()[0] || degrees > array_.sector()[1])
            return;
        const Point child{degrees, grid_[parent].alpha /= 2};
        const auto after = [&](const Point& point) { return point.degrees > degrees; };
        grid_.insert(std::find_if(grid_.begin(), grid_.end(), after), child);
    }

    /// Section 3.4.1.
    void select()
    {
        const std::vector<int> largest = strongest(array_.antennas() - 1);
        std::vector<Point> kept;
        for (int i = 0; i < size(); ++i)
            if (is_peak(i) || std::find(largest.begin(), largest.end(), i) != largest.end())
                kept.push_back(grid_[i]);
        grid_ = std::move(kept);
    }

    /// Halves the intervals beside the strongest peaks, down to the least distance. One more
    /// peak than there are sources splits, since a source may show as two.
    bool evolve()
    {
        std::vector<int> parents;
        for (const int i : strongest(size()))
            if (is_peak(i) && static_cast<int>(parents.size()) <= active_)
                parents.push_back(i);
        // From the top down, so that a new point does not renumber those still to split.
        std::sort(parents.rbegin(), parents.rend());
        const int before = size();
        for (const int i : parents)
            for (const int side : {i + 1, i - 1})
                if (side >= 0 && side < size() &&
                    std::abs(grid_[side].degrees - grid_[i].degrees) >=
                        2 * parameters_.least_fission_deg)
                    split(i, (grid_[side].degrees + grid_[i].degrees) / 2);
        return size() > before;
    }

    void record()
    {
        if (!parameters_.keep_history)
            return;
        Iteration& iteration = history_.emplace_back();
        iteration.fine = fine_;
        for (const Point& point : grid_) {
            iteration.grid_deg.push_back(point.degrees + point.offset * 180 / pi);
            iteration.spectrum.push_back(point.power);
        }
    }

    const Array& array_;
    const Matrix& covariance_;
    const double snapshots_;
    const int active_;
    const Method method_;
    const BayesParameters& parameters_;
    /// In ascending order.
    std::vector<Point> grid_;
    /// Alpha_0.
    double precision_;
    bool fine_ = false;
    std::vector<Iteration> history_;
};

} // namespace

void BayesParameters::validate() const
{
    const auto require = [](const char* name, double value, double low, double high) {
        if (!(value >= low && value <= high)) {
            char text[96];
            std::snprintf(text, sizeof text, "%s must lie between %g and %g", name, low, high);
            throw std::invalid_argument(text);
        }
    };
    require("grid_deg", grid_deg, 0.1, 90);
    require("least_fission_deg", least_fission_deg, 0.01, 90);
    require("step", step, 1.01, 100);
    require("active_points", active_points, 0, max_antennas);
    require("rho", rho, 0, 1e6);
    require("a", a, 0, 1e6);
    require("b", b, 1e-12, 1e6);
    require("initial_alpha", initial_alpha, 1e-6, 1e6);
    require("initial_precision", initial_precision, 1e-6, 1e6);
    require("tolerance", tolerance, 0, 1);
    require("max_iterations", max_iterations, 1, 1e5);
    require("merge_deg", merge_deg, 0, 90);
}

BayesResult learn(const Array& array, const Matrix& covariance, double snapshots, int peaks,
                  bool count_given, Method method, const BayesParameters& parameters)
{
    const int sources = count_given ? peaks : array.antennas();
    const int active = parameters.active_points ? parameters.active_points : sources;
    Learner learner(array, covariance, snapshots, active, method, parameters);
    if (method == Method::paper)
        learner.estimate_initially(sources);
    learner.converge();
    return learner.result(peaks);
}

} // namespace gr::sparseais::doa

// SPDX-License-Identifier: GPL-3.0-or-later
#include "sparse/ksvd.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>

namespace gr::sparseais::sparse {
namespace {

using std::size_t;

/// Indices of the first `count` values in the given order, or of all if there are fewer.
template <class Real, class Order>
std::vector<size_t> ranking(const std::vector<Real>& values, size_t count, Order order)
{
    std::vector<size_t> indices(values.size());
    std::iota(indices.begin(), indices.end(), 0);
    count = std::min(count, values.size());
    std::partial_sort(indices.begin(), indices.begin() + count, indices.end(),
                      [&](size_t a, size_t b) { return order(values[a], values[b]); });
    indices.resize(count);
    return indices;
}

template <class Scalar>
class Trainer {
    using Real = RealOf<Scalar>;
    static constexpr size_t width = parts<Scalar>;

public:
    Trainer(Columns<Scalar> signals, const Training& training)
        : signals_(signals), training_(training), depth_(width * signals.length),
          random_(training.seed), order_(signals.count), atoms_(training.atoms * signals.length),
          age_(training.atoms), worth_(training.atoms), old_(width * depth_), new_(width * depth_),
          sums_(width * depth_)
    {
        for (size_t s = 0; s < signals.count; ++s)
            scale_ = std::max(scale_, normalise(reals(signals[s]), depth_, old_.data()));
        if (!(scale_ >= std::numeric_limits<Real>::min()))
            throw std::invalid_argument("every training signal is zero");
        std::iota(order_.begin(), order_.end(), 0);
        shuffle();
        size_t next = 0;
        for (size_t k = 0; k < training.atoms; ++k) {
            bool found = false;
            while (!found && next < signals.count)
                found = normalise(reals(signals[order_[next++]]), depth_, atom(k)) > 0;
            if (!found)
                randomise(k);
        }
    }

    Learnt<Scalar> run()
    {
        Learnt<Scalar> learnt;
        // Small batches move the atoms often; large ones let them settle.
        double batch = std::max<double>(64, 20.0 * training_.atoms / training_.nonzero);
        for (size_t pass = 0; pass < training_.iterations; ++pass) {
            const bool last_pass = pass + 1 == training_.iterations;
            const size_t batches =
                training_.exact ? 1
                                : std::max(1.0, signals_.count / (last_pass ? 4 * batch : batch));
            double energy = 0;
            for (size_t k = 0; k < batches; ++k) {
                training_.poll();
                // A new atom needs time to settle.
                const double progress = (pass + 1.0 * k / batches) / training_.iterations;
                if (k || pass)
                    replace_poor_atoms(!training_.exact && progress < 0.75);
                const size_t first = k * signals_.count / batches;
                energy += learn_from(first, (k + 1) * signals_.count / batches - first);
            }
            learnt.errors.push_back(scale_ * std::sqrt(energy / signals_.count / signals_.length));
            if (learnt.errors.back() <= training_.tolerance)
                break;
            batch *= 1.3;
            shuffle();
        }
        learnt.atoms = std::move(atoms_);
        return learnt;
    }

private:
    Real* atom(size_t k) { return reals(atoms_.data()) + k * depth_; }
    Real* residual(size_t s) { return reals(residuals_.data()) + s * depth_; }
    Pursuit<Scalar> pursuit() const
    {
        return Pursuit<Scalar>({atoms_.data(), signals_.length, training_.atoms});
    }

    /// std::shuffle differs between standard libraries, and a seed must mean the same on all.
    void shuffle()
    {
        for (size_t k = order_.size(); k > 1; --k)
            std::swap(order_[k - 1], order_[random_() % k]);
    }

    void randomise(size_t k)
    {
        std::generate_n(atom(k), depth_, [&] { return Real(random_() % 1024) - Real(511.5); });
        normalise(atom(k), depth_, atom(k));
    }

    /// Copies `in` to `out`, followed for complex signals by j times `in`. A complex product is
    /// then a real combination of the two.
    void spread(const Real* in, Real* out) const
    {
        std::copy_n(in, depth_, out);
        if constexpr (width == 2)
            for (size_t n = 0; n < depth_; n += 2) {
                out[depth_ + n] = -in[n + 1];
                out[depth_ + n + 1] = in[n];
            }
    }

    /// The inner product with an atom that was spread.
    Scalar inner(const Real* spread_atom, const Real* signal) const
    {
        Scalar product{};
        for (size_t part = 0; part < width; ++part)
            reals(&product)[part] = ops_.dot(spread_atom + part * depth_, signal, depth_);
        return product;
    }

    /// Codes a batch, updates every atom, and gives the energy of what is left.
    double learn_from(size_t first, size_t count)
    {
        residuals_.resize(count * signals_.length);
        const Real inverse_scale = 1 / scale_;
        for (size_t s = 0; s < count; ++s) {
            const Real* signal = reals(signals_[order_[first + s]]);
            ops_.combine(&signal, &inverse_scale, 1, depth_, residual(s));
        }
        const auto& codes = codes_ =
            pursuit().code({residuals_.data(), signals_.length, count}, training_.nonzero);
        subtract(codes);

        std::vector<size_t> ends(training_.atoms + 1);
        for (const auto k : codes.atoms)
            ++ends[k + 1];
        std::partial_sum(ends.begin(), ends.end(), ends.begin());
        users_.resize(codes.atoms.size());
        weights_.resize(codes.atoms.size());
        for (size_t s = 0; s < count; ++s)
            for (auto at = codes.starts[s]; at < codes.starts[s + 1]; ++at) {
                const size_t place = ends[codes.atoms[at]]++;
                users_[place] = residual(s);
                weights_[place] = codes.weights[at];
            }
        for (size_t k = 0, start = 0; k < training_.atoms; start = ends[k++])
            update(k, users_.data() + start, weights_.data() + start, ends[k] - start);

        energies_.resize(count);
        for (size_t s = 0; s < count; ++s)
            energies_[s] = ops_.dot(residual(s), residual(s), depth_);
        return std::accumulate(energies_.begin(), energies_.end(), 0.0);
    }

    void subtract(const Codes<Scalar>& codes)
    {
        std::vector<Real> spread_atoms(training_.atoms * width * depth_);
        for (size_t k = 0; k < training_.atoms; ++k)
            spread(atom(k), &spread_atoms[k * width * depth_]);
        std::vector<const Real*> rows;
        for (size_t s = 0; s + 1 < codes.starts.size(); ++s) {
            rows.assign(1, residual(s));
            factors_.assign(1, 1);
            for (auto at = codes.starts[s]; at < codes.starts[s + 1]; ++at)
                for (size_t part = 0; part < width; ++part) {
                    rows.push_back(&spread_atoms[(codes.atoms[at] * width + part) * depth_]);
                    factors_.push_back(-reals(&codes.weights[at])[part]);
                }
            ops_.combine(rows.data(), factors_.data(), rows.size(), depth_, residual(s));
        }
    }

    /// The best rank-one fit to what the atom's users have left without it, by power iteration
    /// from the present fit. That matrix is never formed: it is residuals plus atom times weights.
    void update(size_t k, Real* const* users, const Scalar* weights, size_t count)
    {
        ++age_[k];
        worth_[k] = 0;
        if (!count)
            return;
        spread(atom(k), old_.data());
        fitted_.assign(weights, weights + count);
        const int steps = training_.exact ? 30 : 1;
        for (int step = 0; step < steps; ++step) {
            const Real before = worth_[k];
            if (!refit_atom(k, users, weights, count))
                return;
            spread(atom(k), new_.data());
            const Scalar overlap = inner(new_.data(), old_.data());
            worth_[k] = 0;
            for (size_t u = 0; u < count; ++u) {
                fitted_[u] = inner(new_.data(), users[u]) + weights[u] * overlap;
                worth_[k] += power(fitted_[u]);
            }
            if (worth_[k] - before < Real(1e-4) * worth_[k])
                break;
        }
        for (size_t u = 0; u < count; ++u) {
            const Real* rows[1 + 2 * width] = {users[u]};
            Real factors[1 + 2 * width] = {1};
            for (size_t part = 0; part < width; ++part) {
                rows[1 + part] = &old_[part * depth_];
                factors[1 + part] = reals(&weights[u])[part];
                rows[1 + width + part] = &new_[part * depth_];
                factors[1 + width + part] = -reals(&fitted_[u])[part];
            }
            ops_.combine(rows, factors, 1 + 2 * width, depth_, users[u]);
        }
    }

    bool refit_atom(size_t k, Real* const* users, const Scalar* weights, size_t count)
    {
        Scalar own{};
        for (size_t u = 0; u < count; ++u)
            own += conjugate(fitted_[u]) * weights[u];
        factors_.resize(count);
        for (size_t part = 0; part < width; ++part) {
            for (size_t u = 0; u < count; ++u)
                factors_[u] = reals(&fitted_[u])[part];
            ops_.combine(users, factors_.data(), count, depth_, &sums_[part * depth_]);
        }
        Scalar* sum = reinterpret_cast<Scalar*>(sums_.data());
        for (size_t n = 0; n < signals_.length; ++n) {
            sum[n] += own * reinterpret_cast<const Scalar*>(old_.data())[n];
            if constexpr (width == 2)
                sum[n] -= Scalar(0, 1) * sum[signals_.length + n];
        }
        if (!normalise(sums_.data(), depth_, sums_.data()))
            return false;
        std::copy_n(sums_.data(), depth_, atom(k));
        return true;
    }

    /// Unused atoms and, if `boldly`, a few that the others could best do without.
    std::vector<size_t> poor_atoms(bool boldly) const
    {
        // With most atoms unused the bar is zero, and comparing every pair would dwarf the rest.
        boldly &= 2 * size_t(std::count(worth_.begin(), worth_.end(), 0)) <= worth_.size();
        const auto likeness =
            boldly ? pursuit().likeness(worth_) : std::vector<Real>(worth_.size());
        std::vector<Real> loss;
        for (size_t k = 0; k < worth_.size(); ++k)
            loss.push_back(worth_[k] * (1 - likeness[k]));
        const auto order = ranking(loss, loss.size(), std::less<>());
        const Real bar = boldly ? loss[order[order.size() / 2]] / 5 : 0;
        std::vector<size_t> poor;
        for (const size_t k : order)
            if (worth_[k] == 0 ||
                (loss[k] < bar && age_[k] >= 2 && poor.size() <= order.size() / 16))
                poor.push_back(k);
        return poor;
    }

    /// Poor atoms start again from the signals that the last batch fitted worst: from the residual
    /// plus the strongest part, which splits an atom that stands for two.
    void replace_poor_atoms(bool boldly)
    {
        const auto poor = poor_atoms(boldly);
        const auto worst = ranking(energies_, poor.size(), std::greater<>());
        std::vector<Scalar> fresh;
        for (const size_t s : worst) {
            if (energies_[s] == 0)
                break;
            const Scalar* weights = codes_.weights.data();
            const Scalar* strongest =
                std::max_element(weights + codes_.starts[s], weights + codes_.starts[s + 1],
                                 [](Scalar a, Scalar b) { return power(a) < power(b); });
            const bool has_part = codes_.starts[s] < codes_.starts[s + 1];
            const size_t part = has_part ? codes_.atoms[strongest - weights] : 0;
            for (size_t n = 0; n < signals_.length; ++n)
                fresh.push_back(residuals_[s * signals_.length + n] +
                                (has_part ? *strongest : 0) * atoms_[part * signals_.length + n]);
        }
        for (size_t k = 0; k < fresh.size() / signals_.length; ++k) {
            age_[poor[k]] = 0;
            if (!normalise(reals(fresh.data()) + k * depth_, depth_, atom(poor[k])))
                randomise(poor[k]);
        }
    }

    const Columns<Scalar> signals_;
    const Training& training_;
    const Simd<Real>& ops_ = simd<Real>();
    const size_t depth_;
    std::mt19937_64 random_;
    /// The largest signal's norm. Dividing by it keeps every square in range.
    Real scale_ = 0;
    std::vector<size_t> order_;
    std::vector<Scalar> atoms_, residuals_, weights_, fitted_;
    Codes<Scalar> codes_;
    /// Batches since each atom was last replaced.
    std::vector<int> age_;
    std::vector<Real> worth_, old_, new_, sums_, factors_, energies_;
    std::vector<Real*> users_;
};

} // namespace

template <class Scalar>
Learnt<Scalar> ksvd(Columns<Scalar> signals, const Training& training)
{
    if (!signals.length || !signals.count)
        throw std::invalid_argument("there are no signals to train on");
    if (!training.nonzero || training.nonzero > training.atoms || training.atoms > max_atoms)
        throw std::invalid_argument("training needs 1 <= n_nonzero <= n_atoms <= 1,048,576");
    return Trainer<Scalar>(signals, training).run();
}

template Learnt<float> ksvd(Columns<float>, const Training&);
template Learnt<double> ksvd(Columns<double>, const Training&);
template Learnt<std::complex<float>> ksvd(Columns<std::complex<float>>, const Training&);
template Learnt<std::complex<double>> ksvd(Columns<std::complex<double>>, const Training&);

} // namespace gr::sparseais::sparse

// SPDX-License-Identifier: GPL-3.0-or-later
// Microseconds per estimate in C++: the fast method, the paper's, and root-MUSIC on Eigen.
// benchmarks/doa.py builds and runs it.
#include "doa/estimator.h"
#include "doa/scene.h"

#include <Eigen/Eigenvalues>

#include <cstdio>
#include <ctime>

using namespace gr::sparseais::doa;

namespace {

constexpr int elements = 10, snapshots = 50, sources = 2, trials = 300;
using Block = Eigen::Matrix<std::complex<float>, elements, snapshots, Eigen::RowMajor>;

double root_music(const Block& block)
{
    using Square = Eigen::Matrix<Complex, elements, elements>;
    constexpr int degree = 2 * elements - 2;
    const Square covariance = (block * block.adjoint()).cast<Complex>();
    const Eigen::SelfAdjointEigenSolver<Square> solver(covariance +
                                                       covariance.reverse().conjugate());
    const auto noise = solver.eigenvectors().leftCols<elements - sources>();
    const Square projector = noise * noise.adjoint();

    Eigen::Matrix<Complex, degree, degree> companion = decltype(companion)::Zero();
    companion.diagonal(-1).setOnes();
    for (int i = 0; i < degree; ++i)
        companion(0, i) = -projector.diagonal(elements - 2 - i).sum() / projector(0, elements - 1);
    auto roots =
        Eigen::ComplexEigenSolver<decltype(companion)>(companion, false).eigenvalues().eval();
    std::sort(roots.data(), roots.data() + degree,
              [](Complex a, Complex b) { return abs2(a) < abs2(b); });
    const double phase = std::max(std::arg(roots[elements - 2]), std::arg(roots[elements - 3]));
    return std::asin(-phase / pi) * 180 / pi;
}

/// `lower_angle` must come out near -25 degrees.
template <class Method>
void race(const std::vector<Block>& blocks, Method lower_angle)
{
    double least = INFINITY;
    for (int run = 0; run < 3; ++run) {
        const std::clock_t start = std::clock();
        for (const Block& block : blocks)
            if (std::abs(lower_angle(block) + 25) > 1)
                std::abort();
        least = std::min(least, 1e6 * (std::clock() - start) / CLOCKS_PER_SEC / blocks.size());
    }
    std::printf("%.1f\n", least);
}

} // namespace

int main()
{
    const Array array = Array::uniform(elements, 0.5, std::nullopt);
    Scene scene(array, 1, 0, 0);
    scene.set_sources({-25, 5}, {});
    scene.set_snr(10);
    std::vector<Block> blocks(trials);
    for (Block& block : blocks) {
        std::vector<Scene::Sample*> rows;
        for (int m = 0; m < elements; ++m)
            rows.push_back(&block(m, 0));
        scene.render({}, rows, snapshots);
    }
    for (const Method method : {Method::fast, Method::paper}) {
        Options options;
        options.method = method;
        options.sources = sources;
        race(blocks, [estimator = Estimator(array, options)](const Block& block) {
            Snapshots::Rows<float> rows(elements);
            for (int m = 0; m < elements; ++m)
                rows[m] = &block(m, 0);
            return estimator({std::move(rows), snapshots}).angles_deg[0];
        });
    }
    race(blocks, root_music);
}

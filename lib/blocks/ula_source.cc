// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparseais/ula_source.h>

#include "doa/scene.h"

#include <gnuradio/io_signature.h>

#include <mutex>

namespace gr::sparseais {
namespace {

class ula_source_impl : public ula_source {
public:
    ula_source_impl(doa::Scene scene, int inputs, doa::Reals levels_db, bool has_positions)
        : gr::sync_block(
              "ula_source", io_signature::make(inputs, inputs, sizeof(gr_complex)),
              io_signature::make(scene.antennas(), scene.antennas(), sizeof(gr_complex))),
          scene_(std::move(scene)), inputs_(inputs), has_positions_(has_positions),
          levels_db_(std::move(levels_db))
    {
    }

    void set_angles(const doa::Reals& angles_deg) override
    {
        if (angles_deg.size() < inputs_)
            throw std::invalid_argument("each input needs an angle");
        const std::lock_guard lock(mutex_);
        scene_.set_sources(angles_deg, levels_db_);
        angles_deg_ = angles_deg;
    }

    void set_levels(const doa::Reals& levels_db) override
    {
        const std::lock_guard lock(mutex_);
        scene_.set_sources(angles_deg_, levels_db);
        levels_db_ = levels_db;
    }

    void set_spacing(double spacing) override
    {
        if (has_positions_)
            return;
        const std::lock_guard lock(mutex_);
        scene_.set_array(doa::Array::uniform(scene_.antennas(), spacing, std::nullopt));
        scene_.set_sources(angles_deg_, levels_db_);
    }

    void set_snr(double snr_db) override
    {
        const std::lock_guard lock(mutex_);
        scene_.set_snr(snr_db);
    }

    void set_correlation(double correlation) override
    {
        const std::lock_guard lock(mutex_);
        scene_.set_correlation(correlation);
    }

    std::vector<doa::Complex> gains() const override { return scene_.gains(); }

    int work(int count, gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override
    {
        std::vector<const gr_complex*> signals;
        std::vector<gr_complex*> antennas;
        for (const void* input : inputs)
            signals.push_back(static_cast<const gr_complex*>(input));
        for (void* output : outputs)
            antennas.push_back(static_cast<gr_complex*>(output));
        const std::lock_guard lock(mutex_);
        scene_.render(signals, antennas, count);
        return count;
    }

private:
    std::mutex mutex_;
    doa::Scene scene_;
    const std::size_t inputs_;
    const bool has_positions_;
    doa::Reals angles_deg_, levels_db_;
};

} // namespace

ula_source::sptr ula_source::make(int elements, double spacing, const doa::Reals& angles_deg,
                                  double snr_db, double correlation, std::uint64_t seed,
                                  double gain_error_db, double phase_error_deg, int inputs,
                                  const doa::Reals& levels_db,
                                  const std::vector<doa::Position>& positions)
{
    if (inputs < 0)
        throw std::invalid_argument("the number of inputs is negative");
    auto block = gnuradio::make_block_sptr<ula_source_impl>(
        doa::Scene(doa::Array::make(elements, spacing, positions, std::nullopt), seed,
                   gain_error_db, phase_error_deg),
        inputs, levels_db, !positions.empty());
    block->set_angles(angles_deg);
    block->set_snr(snr_db);
    block->set_correlation(correlation);
    return block;
}

} // namespace gr::sparseais

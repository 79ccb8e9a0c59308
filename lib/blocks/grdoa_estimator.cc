// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparseais/grdoa_estimator.h>

#include "doa/estimator.h"

#include <gnuradio/io_signature.h>

#include <mutex>
#include <numeric>
#include <utility>

namespace gr::sparseais {
namespace {

constexpr int max_snapshots = 1 << 22;

pmt::pmt_t describe(const doa::Estimate& estimate, const std::string& error, std::uint64_t offset)
{
    pmt::pmt_t message = pmt::make_dict();
    const auto add = [&](const char* key, const pmt::pmt_t& value) {
        message = pmt::acons(pmt::intern(key), value, message);
    };
    const auto vector = [](const doa::Reals& values) {
        return pmt::init_f64vector(values.size(), values);
    };
    add("offset", pmt::from_uint64(offset));
    add("angles_deg", vector(estimate.angles_deg));
    add("powers", vector(estimate.powers));
    add("sigmas_deg", vector(estimate.sigmas_deg));
    add("noise_power", pmt::from_double(estimate.noise_power));
    add("dead_antennas",
        pmt::init_s32vector(estimate.dead_antennas.size(), estimate.dead_antennas));
    if (!error.empty())
        add("error", pmt::intern(error));
    return message;
}

class grdoa_estimator_impl : public grdoa_estimator {
public:
    grdoa_estimator_impl(const doa::Array& array, const doa::Options& options, int snapshots,
                         int max_sources)
        : gr::block("grdoa_estimator",
                    io_signature::make(array.antennas(), array.antennas(), sizeof(gr_complex)),
                    io_signature::makev(0, 4,
                                        {int(sizeof(float)) * options.spectrum_points,
                                         int(sizeof(float)) * max_sources})),
          estimator_(array, options), options_(options), snapshots_(snapshots),
          max_sources_(max_sources), spectrum_points_(options.spectrum_points),
          held_(array.antennas())
    {
        message_port_register_out(port_);
        set_tag_propagation_policy(TPP_DONT);
    }

    bool check_topology(int, int outputs) override
    {
        change([&](doa::Options& options) {
            options.spectrum_points = outputs ? spectrum_points_ : 0;
        });
        return true;
    }

    void set_calibration(const std::vector<doa::Complex>& calibration) override
    {
        change([&](doa::Options& options) { options.calibration = calibration; });
    }

    void set_sources(int sources) override
    {
        change([&](doa::Options& options) {
            options.sources = sources ? std::optional(sources) : std::nullopt;
        });
    }

    void set_method(const std::string& method) override
    {
        change([&](doa::Options& options) { options.method = doa::parse_method(method); });
    }

    // A block of snapshots may be longer than any buffer, so it is gathered here.
    void forecast(int, gr_vector_int& required) override
    {
        std::fill(required.begin(), required.end(), 1);
    }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override
    {
        const int count = *std::min_element(available.begin(), available.end());
        int used = 0, made = 0;
        while (used < count && (made < room || outputs.empty())) {
            const int taken = std::min<int>(count - used, snapshots_ - held_[0].size());
            for (std::size_t m = 0; m < held_.size(); ++m) {
                const gr_complex* start = static_cast<const gr_complex*>(inputs[m]) + used;
                held_[m].insert(held_[m].end(), start, start + taken);
            }
            used += taken;
            if (held_[0].size() == snapshots_)
                emit(outputs, made++, nitems_read(0) + used - snapshots_);
        }
        consume_each(used);
        return outputs.empty() ? 0 : made;
    }

private:
    template <class Edit>
    void change(Edit edit)
    {
        const std::lock_guard lock(mutex_);
        doa::Options options = options_;
        edit(options);
        estimator_ = doa::Estimator(estimator_.array(), options);
        options_ = options;
    }

    void emit(gr_vector_void_star& outputs, int index, std::uint64_t offset)
    {
        doa::Snapshots::Rows<float> rows;
        for (const auto& row : held_)
            rows.push_back(row.data());
        doa::Estimate estimate;
        std::string error;
        try {
            const std::lock_guard lock(mutex_);
            estimate = estimator_({std::move(rows), snapshots_});
        } catch (const std::invalid_argument& fault) {
            error = fault.what();
            if (!std::exchange(warned_, true))
                d_logger->warn("no estimate: {}", error);
        }
        for (auto& row : held_)
            row.clear();
        if (!pmt::is_null(message_subscribers(port_)))
            message_port_pub(port_, describe(estimate, error, offset));
        if (!outputs.empty())
            write(estimate, outputs, index);
    }

    void write(const doa::Estimate& estimate, gr_vector_void_star& outputs, int index) const
    {
        float* spectrum = static_cast<float*>(outputs[0]) + std::size_t(index) * spectrum_points_;
        for (int i = 0; i < spectrum_points_; ++i)
            spectrum[i] = 10 * std::log10(std::max<float>(
                                   estimate.spectrum.empty() ? 0 : estimate.spectrum[i], 1e-30f));

        std::vector<int> kept(estimate.powers.size());
        std::iota(kept.begin(), kept.end(), 0);
        std::sort(kept.begin(), kept.end(),
                  [&](int i, int j) { return estimate.powers[i] > estimate.powers[j]; });
        kept.resize(std::min(kept.size(), max_sources_));
        std::sort(kept.begin(), kept.end());
        const doa::Reals* columns[] = {&estimate.angles_deg, &estimate.powers,
                                       &estimate.sigmas_deg};
        for (std::size_t port = 1; port < outputs.size(); ++port) {
            float* out = static_cast<float*>(outputs[port]) + index * max_sources_;
            for (std::size_t k = 0; k < max_sources_; ++k)
                out[k] = k < kept.size() ? (*columns[port - 1])[kept[k]] : NAN;
        }
    }

    const pmt::pmt_t port_ = pmt::intern("estimates");
    std::mutex mutex_;
    doa::Estimator estimator_;
    doa::Options options_;
    const std::size_t snapshots_, max_sources_;
    const int spectrum_points_;
    std::vector<std::vector<gr_complex>> held_;
    bool warned_ = false;
};

} // namespace

grdoa_estimator::sptr grdoa_estimator::make(int antennas, int snapshots, int sources,
                                            double spacing,
                                            const std::vector<doa::Position>& positions,
                                            const std::vector<double>& sector,
                                            const std::vector<doa::Complex>& calibration,
                                            const std::string& method, int max_sources,
                                            int spectrum_points)
{
    if (snapshots < 1 || snapshots > max_snapshots)
        throw std::invalid_argument("a block holds 1 to " + std::to_string(max_snapshots) +
                                    " snapshots");
    if (max_sources < 1 || max_sources > doa::max_antennas)
        throw std::invalid_argument("max_sources lies between 1 and " +
                                    std::to_string(doa::max_antennas));
    if (spectrum_points < 2 || spectrum_points > doa::max_spectrum_points)
        throw std::invalid_argument("spectrum_points lies between 2 and " +
                                    std::to_string(doa::max_spectrum_points));
    if (!sector.empty() && sector.size() != 2)
        throw std::invalid_argument("a sector is empty, or (low, high) in degrees");
    doa::Options options;
    options.method = doa::parse_method(method);
    if (sources)
        options.sources = sources;
    options.calibration = calibration;
    options.spectrum_points = spectrum_points;
    const auto limits =
        sector.empty() ? std::nullopt : std::optional(doa::Sector{sector[0], sector[1]});
    return gnuradio::make_block_sptr<grdoa_estimator_impl>(
        doa::Array::make(antennas, spacing, positions, limits), options, snapshots, max_sources);
}

} // namespace gr::sparseais

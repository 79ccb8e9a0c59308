// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/sparseais/gmsk_source.h>

#include "simulation/simulator.h"
#include "simulation/transmitter.h"
#include "blocks/burst_pdu.h"

#include <mutex>

namespace gr::sparseais {
namespace {

pmt::pmt_t truth_pdu(const Transmission& sent)
{
    ais::Burst burst;
    burst.channel = sent.channel;
    burst.toa_s = sent.toa_s;
    burst.freq_offset_hz = sent.freq_offset_hz;
    burst.snr_db = sent.ebn0_db;
    burst.h = sent.h;
    burst.bt = sent.bt;
    burst.collided = sent.collided;
    burst.slot = sent.slot.value_or(ais::unknown_slot);
    burst.payload = sent.payload;
    burst.symbols = ais::line_symbols(sent);
    const pmt::pmt_t pdu = to_pdu(burst);
    pmt::pmt_t meta = pmt::car(pdu);
    meta = pmt::acons(pmt::mp("bearing_deg"), pmt::mp(sent.bearing_deg), meta);
    meta = pmt::acons(pmt::mp("claimed_bearing_deg"), pmt::mp(sent.claimed_bearing_deg), meta);
    meta = pmt::acons(pmt::mp("range_m"), pmt::mp(sent.range_m), meta);
    meta = pmt::acons(pmt::mp("liar"), pmt::from_bool(sent.liar), meta);
    return pmt::cons(meta, pmt::cdr(pdu));
}

class gmsk_source_impl : public gmsk_source {
public:
    explicit gmsk_source_impl(const Scene& scene)
        : sync_block("gmsk_source", io_signature::make(0, 0, 0), io_signature::make(0, 0, 0)),
          simulator_(scene)
    {
        const int antennas = scene.antennas.size();
        set_output_signature(io_signature::make(antennas, antennas, sizeof(gr_complex)));
        message_port_register_out(port_);
    }

    void set_ebn0_db(double ebn0_db) override
    {
        const std::lock_guard lock(mutex_);
        simulator_.set_ebn0_db(ebn0_db);
    }

    int work(int count, gr_vector_const_void_star&, gr_vector_void_star& outputs) override
    {
        std::vector<gr_complex*> antennas;
        for (void* output : outputs)
            antennas.push_back(static_cast<gr_complex*>(output));
        std::vector<Transmission> sent;
        std::unique_lock lock(mutex_);
        const int written = simulator_.read(antennas.data(), count, sent);
        lock.unlock();
        if (!sent.empty() && !pmt::is_null(message_subscribers(port_)))
            for (const auto& transmission : sent)
                message_port_pub(port_, truth_pdu(transmission));
        return written ? written : WORK_DONE;
    }

private:
    const pmt::pmt_t port_ = pmt::mp("sent");
    std::mutex mutex_;
    ais::Simulator simulator_;
};

} // namespace

gmsk_source::sptr gmsk_source::make(const Scene& scene)
{
    return gnuradio::make_block_sptr<gmsk_source_impl>(scene);
}

} // namespace gr::sparseais

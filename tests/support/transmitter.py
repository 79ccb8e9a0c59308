# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays a file of complex64 samples through a transmitter: `python transmitter.py NAME FILE`.

Only tests/hil runs it, and only with --cabled.
"""

import sys

from gnuradio import blocks, gr
from gnuradio.sparseais.radios.names import device_args

FREQ = 162e6
DEFAULT_RATE = 2e6


def parse(name):
    """The kind, UHD's or SoapySDR's arguments, the rate, and the gain if one is named."""
    kind, _, rest = name.partition(":")
    args = device_args(rest)
    if kind != "usrp" and not (kind == "soapy" and args.get("driver")):
        raise ValueError("a transmitter is usrp[:ARGS] or soapy:driver=NAME[,...]")
    rate, gain = float(args.pop("rate", DEFAULT_RATE)), args.pop("gain", None)
    return kind, ",".join(map("=".join, args.items())), rate, gain and float(gain)


def open_sink(kind, args, rate, gain):
    """At its least gain, unless one is named. Returns the block and the rate that it took."""
    if kind == "usrp":
        from gnuradio import uhd

        sink = uhd.usrp_sink(args, uhd.stream_args(cpu_format="fc32", channels=[0]))
        sink.set_gain(sink.get_gain_range().start() if gain is None else gain, 0)
        sink.set_samp_rate(rate)
        sink.set_center_freq(FREQ, 0)
        return sink, sink.get_samp_rate()
    from gnuradio import soapy

    sink = soapy.sink(args, "fc32", 1, "", "", [""], [""])
    sink.set_gain(0, sink.get_gain_range(0).minimum() if gain is None else gain)
    sink.set_sample_rate(0, rate)
    sink.set_frequency(0, FREQ)
    return sink, sink.get_sample_rate(0)


def main(name, path):
    kind, args, rate, gain = parse(name)
    sink, taken = open_sink(kind, args, rate, gain)
    if abs(taken / rate - 1) > 1e-5:
        sys.exit(f"the transmitter took {taken:.0f} S/s: name that with rate=")
    top = gr.top_block()
    top.connect(blocks.file_source(gr.sizeof_gr_complex, path), sink)
    top.run()


if __name__ == "__main__":
    main(*sys.argv[1:])

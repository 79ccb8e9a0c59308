id: sparseais_rtl_tcp_source
label: rtl_tcp Source
category: '[Sparse AIS]'
flags: [python, throttle]

parameters:
- id: host
  label: Host
  dtype: string
  default: '127.0.0.1'
- id: port
  label: Port
  dtype: int
  default: '1234'
- id: sample_rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: center_freq
  label: Centre frequency
  dtype: real
  default: '162e6'
- id: gain
  label: Gain (dB)
  dtype: raw
  default: 'None'
- id: ppm
  label: Correction (ppm)
  dtype: real
  default: '0'
  hide: part
- id: bias_tee
  label: Bias tee
  dtype: raw
  default: 'None'
  options: ['None', 'True', 'False']
  option_labels: [As the server has it, 'On', 'Off']
  hide: ${ 'none' if bias_tee else 'part' }

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ "Port must be 1 to 65534" and 0 < port < 65535 }
- ${ "Sample rate must be 226e3 to 300e3, or 901e3 to 3.2e6" and (225e3 < sample_rate <= 300e3 or 900e3 < sample_rate <= 3.2e6) }
- ${ "Centre frequency is in Hz, as in 162e6" and 1e6 <= center_freq <= 4e9 }
- ${ "Gain is None, 'auto' or 0 to 50" and (gain in (None, 'auto') or 0 <= gain <= 50) }
- ${ abs(ppm) <= 1000 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.rtl_tcp_source(${host}, ${port}, ${sample_rate}, ${center_freq}, ${gain}, ${ppm}, ${bias_tee})
  callbacks:
  - set_gain(${gain})

documentation: |-
  Samples from an RTL-SDR behind an rtl_tcp server. It waits for a server that is not up yet, reconnects when one drops or stalls, and says so on standard error.

  An rx_time tag, in Unix time, marks the first sample, each one that follows a gap, and each one at which the date is set again. Beside it, lost_s says how much is missing and clock_sigma_s how good the date is. rtl_tcp drops samples without a word, so a loss shows some seconds later, against the host's clock.

  Sample rate: 226k to 300k, or 901k to 3.2M.
  Gain: None finds the best from the noise floor and clipping, and follows it slowly. Or 0 to 50, or 'auto' in quotes for the tuner's own AGC. Unless it is 'auto', it can change to a number while running.
  Correction: only for a crystal more than 60 ppm off. The AIS Receiver learns smaller errors.
  Bias tee: puts DC on the antenna lead, for an amplifier.

file_format: 1

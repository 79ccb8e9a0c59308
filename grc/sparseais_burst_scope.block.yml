id: sparseais_burst_scope
label: Burst Scope
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: mode
  label: Mode
  dtype: string
  default: dictionary
  options: [faithful, dictionary, paper]
  option_labels: [Faithful, Dictionary, Paper]
- id: dictionary
  label: Dictionary
  dtype: file_open
  default: ''
  hide: part
- id: period_s
  label: Period (s)
  dtype: real
  default: '0.5'
- id: mmsi
  label: MMSI
  dtype: int
  default: '0'
  hide: part

inputs:
- domain: message
  id: bursts

outputs:
- domain: message
  id: heard
  optional: true
- domain: message
  id: rebuilt
  optional: true
- domain: message
  id: frequency
  optional: true
- domain: message
  id: caption
  optional: true

asserts:
- ${ "Period and MMSI cannot be negative" and period_s >= 0 and mmsi >= 0 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.burst_scope(${mode}, ${dictionary}, ${period_s}, ${mmsi})
  callbacks:
  - set_coding(${mode}, ${dictionary})
  - set_period(${period_s})
  - set_mmsi(${mmsi})

documentation: |-
  Takes one of an AIS Receiver's bursts in each period, turns it into a sparse code, and rebuilds it. Connect the first three outputs to QT GUI Time Sinks of type Complex Message, at a sample rate of 38400.

  heard, rebuilt: I and Q, scaled so that the burst has an RMS of 1.
  frequency: the deviation in kHz; as heard in the real part, and as rebuilt in the imaginary part.
  caption: the sender, the level, the code's size and its error, for a QT GUI Message Edit Box of type String.

  Mode, Dictionary: as in the Sparse Encoder. MMSI: shows this ship alone, unless it is 0. All can change while running.

file_format: 1

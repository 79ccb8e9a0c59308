id: sparseais_sparse_demod_sink
label: Sparse Demod Sink
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: report
  label: Print totals
  dtype: bool
  default: 'True'
- id: dictionary
  label: Dictionary
  dtype: file_open
  default: ''
  hide: part

inputs:
- domain: message
  id: codes
- domain: message
  id: sent
  optional: true

outputs:
- domain: message
  id: bursts
  optional: true

templates:
  imports: from gnuradio import sparseais
  make: sparseais.sparse_demod_sink(${report}, ${dictionary})

documentation: |-
  Rebuilds the waveform of each sparse code and demodulates it with the receiver's kernel. Bits that the code holds are not used as the answer.

  The bursts that it publishes have their time of arrival from correlating the rebuilt waveform. Connect them to an NMEA or JSON sink.

  Connect a GMSK AIS Source's "sent" port for the bit error rate, the waveform's RMSE and the error in time of arrival. The totals are printed when the flowgraph ends.

  Dictionary: needed only for codes that an encoder in another process made with a trained dictionary.

file_format: 1

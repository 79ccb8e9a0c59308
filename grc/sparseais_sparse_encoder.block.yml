id: sparseais_sparse_encoder
label: Sparse Encoder
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: mode
  label: Mode
  dtype: string
  default: faithful
  options: [faithful, dictionary, paper]
  option_labels: [Faithful, Dictionary, Paper]
- id: dictionary
  label: Dictionary
  dtype: file_open
  default: ''
  hide: part

inputs:
- domain: message
  id: bursts

outputs:
- domain: message
  id: codes

templates:
  imports: from gnuradio import sparseais
  make: sparseais.sparse_encoder(${mode}, ${dictionary})
  callbacks:
  - set_coding(${mode}, ${dictionary})

documentation: |-
  Turns each burst into a sparse code: a PDU of a few hundred bytes or less. The bursts must come from an AIS Receiver, since a source's port "sent" has no waveforms. Mode and Dictionary can change while running.

  Faithful: the decoded bits, the best predictor, and the residual down to below the noise. About 170 bytes.

  Dictionary: one K-SVD atom per 8 bits, and no decoded bits. About 90 bytes.

  Paper: 5 of 45 atoms for the whole message, as published. Messages that did not train the dictionary do not survive it.

  Dictionary file: one that `sparseais train` made for this mode. Leave it empty for the shipped one. A code names its dictionary and does not carry it, so a sink in another process needs the same file.

file_format: 1

id: sparseais_archive_sink
label: Archive Sink
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_save
  default: bursts.sqlite
- id: dictionary
  label: Dictionary
  dtype: file_open
  default: ''
  hide: part

inputs:
- domain: message
  id: bursts
  optional: true
- domain: message
  id: codes
  optional: true

asserts:
- ${ len(path) > 0 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.archive_sink(${path}, dictionary=${dictionary})

documentation: |-
  Appends every burst, CRC failures too, to an SQLite archive. It commits twice a second, and never overwrites a file that is not an archive.

  Connect one port: "bursts" from a receiver or a locator, which it encodes in the faithful mode, or "codes" from a Sparse Encoder in any mode.

  Dictionary: for the port "bursts", one that `sparseais train` made. Leave it empty for the shipped one.

file_format: 1

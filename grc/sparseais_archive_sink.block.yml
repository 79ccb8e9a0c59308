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
- id: keep
  label: Keep
  dtype: string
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
  make: sparseais.archive_sink(${path}, dictionary=${dictionary}, keep=${keep})

documentation: |-
  Appends every burst, CRC failures too, to an SQLite archive. It commits each within a second, stops before the disk is full, and never overwrites a file that is not an archive.

  Connect one port: "bursts" from a receiver or a locator, which it encodes in the faithful mode, or "codes" from a Sparse Encoder in any mode.

  Dictionary: for the port "bursts", one that `sparseais train` made. Leave it empty for the shipped one.

  Keep: an age such as 30d, a size such as 20GB, or both with a comma between. The oldest bursts are deleted beyond it. Leave it empty to delete nothing.

file_format: 1

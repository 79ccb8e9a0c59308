id: sparseais_archive_source
label: Archive Source
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_open
  default: bursts.sqlite
- id: redemodulate
  label: Redemodulate
  dtype: bool
  default: 'False'
- id: samples
  label: With samples
  dtype: bool
  default: 'False'
- id: mmsi
  label: MMSIs
  dtype: int_vector
  default: '[]'
  hide: part
- id: channel
  label: Channel
  dtype: enum
  default: None
  options: [None, '"A"', '"B"', '"C"', '"D"']
  option_labels: [All, A, B, C, D]
  hide: part
- id: since
  label: Since (s)
  dtype: raw
  default: None
  hide: part
- id: until
  label: Until (s)
  dtype: raw
  default: None
  hide: part

outputs:
- domain: message
  id: bursts
  optional: true
- domain: message
  id: codes
  optional: true

asserts:
- ${ len(path) > 0 }
- ${ all(0 <= number < 2**30 for number in mmsi) }

templates:
  imports: from gnuradio import sparseais
  make: |-
    sparseais.archive_source(${path}, ${redemodulate},
        sparseais.archive.Selection(${mmsi}, ${channel}, ${since}, ${until}), ${samples})

documentation: |-
  Replays an archive as fast as the blocks after it can take, and then ends the flowgraph.

  Port "bursts" gives each burst as it was first heard. Port "codes" gives the stored codes, for a Sparse Demod Sink.

  Redemodulate: also gives the messages that the receiver now finds in the stored waveforms.

  With samples: rebuilds each waveform. Messages alone are quicker.

  Since and Until are Unix times, or seconds into the run for bursts that had no clock. None sets no limit.

file_format: 1

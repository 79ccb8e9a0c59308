id: sparseais_recording_source
label: Recording Source
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_open
  default: ''
- id: audio
  label: Content
  dtype: enum
  default: 'False'
  options: ['False', 'True']
  option_labels: [I/Q, Discriminator audio]
  option_attributes:
    item: [complex, float]
- id: channels
  label: Channels
  dtype: int
  default: '1'
  hide: part
- id: sample_rate
  label: Sample rate
  dtype: real
  default: '0'
  hide: part
- id: center_freq
  label: Centre frequency
  dtype: real
  default: '0'
  hide: part
- id: format
  label: Format
  dtype: string
  default: ''
  hide: part

outputs:
- domain: stream
  dtype: ${ audio.item }
  multiplicity: ${ channels }

asserts:
- ${ 1 <= channels <= 16 }
- ${ sample_rate >= 0 }
- ${ center_freq >= 0 }

templates:
  imports: from gnuradio import sparseais
  make: |-
    sparseais.recording_source(
        ${path},
        sample_rate=${sample_rate},
        center_freq=${center_freq},
        format=${format},
        channels=${channels},
        audio=${audio},
    )

documentation: |-
  Plays a SigMF, WAV or raw recording once, as fast as the flowgraph takes it. It waits while bursts pile up in any block downstream, so memory stays bounded.

  Channels: one output per antenna, or per side of audio. It must match the file.
  Sample rate, Centre frequency: 0 takes them from the file or its name. Give the AIS Receiver the same values.
  Format: for a raw file whose name does not say; cu8, cs8, cs16, cf32 or a SigMF datatype.

  A recording's dates and retunings become rx_time and rx_freq tags.

file_format: 1

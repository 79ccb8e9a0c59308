id: sparseais_audio_receiver
label: AIS Audio Receiver
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: sample_rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: channels
  label: Channels
  dtype: enum
  default: A
  options: [A, B, AB, BA]
- id: station
  label: Station
  dtype: string
  default: ''
  hide: part
- id: memory
  label: Ship memory
  dtype: bool
  default: 'True'
  hide: part
- id: memory_file
  label: Memory file
  dtype: file_save
  default: ''
  hide: ${ 'part' if memory else 'all' }

inputs:
- domain: stream
  dtype: float
  multiplicity: ${ len(str(channels)) }

outputs:
- domain: message
  id: bursts
  optional: true

asserts:
- ${ "Sample rate must be 11025 to 1e6" and 11025 <= sample_rate <= 1e6 }

templates:
  imports: from gnuradio import sparseais
  make: |-
    sparseais.audio_receiver(${sample_rate}, "${channels}", memory=${memory})
    self.${id}.set_station(${station})
    % if memory_file():
    self.${id}.keep_memory_in(${memory_file})
    % endif
  callbacks:
  - set_station(${station})

documentation: |-
  Decodes AIS from an FM discriminator's audio, with one input per channel. It learns the audio path by itself, so level, offset, polarity, de-emphasis and a limited bandwidth need no setting.

  Each burst that decodes leaves as a PDU. Audio holds no waveform, Eb/N0 or carrier offset, so the PDU has no samples, and snr_db and freq_offset_hz are NaN.

  Where I/Q samples are to be had, the AIS Receiver hears weaker ships.

  Ship memory: known ships are decoded at lower levels, and such messages are marked as aided. With a memory file, a live station remembers them from one run to the next.

file_format: 1

id: sparseais_audio_receiver
label: AIS Audio Receiver
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: sample_rate
  label: Sample rate
  dtype: real
  default: '48e3'
- id: channels
  label: Channels
  dtype: enum
  default: A
  options: [A, B, AB, BA]

inputs:
- domain: stream
  dtype: float
  multiplicity: ${ len(str(channels)) }

outputs:
- domain: message
  id: bursts
  optional: true

asserts:
- ${ 11025 <= sample_rate <= 1e6 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.audio_receiver(${sample_rate}, "${channels}")

documentation: |-
  Decodes AIS from an FM discriminator's audio, with one input per channel. It learns the audio path by itself, so level, offset, polarity, de-emphasis and a limited bandwidth need no setting.

  Each burst that decodes leaves as a PDU. Audio holds no waveform, Eb/N0 or carrier offset, so the PDU has no samples, and snr_db and freq_offset_hz are NaN.

  Where I/Q samples are to be had, the AIS Receiver hears weaker ships.

file_format: 1

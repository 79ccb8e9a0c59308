id: sparseais_receiver
label: AIS Receiver
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: sample_rate
  label: Sample rate
  dtype: real
  default: '288e3'
- id: center_freq
  label: Centre frequency
  dtype: real
  default: '162e6'
- id: antennas
  label: Antennas
  dtype: int
  default: '1'
  hide: part

inputs:
- domain: stream
  dtype: complex
  multiplicity: ${antennas}

outputs:
- domain: message
  id: bursts
  optional: true

asserts:
- ${ 24e3 <= sample_rate <= 64e6 }
- ${ 1 <= antennas <= 16 }
- ${ abs(abs(center_freq - 162e6) - 25e3) + 4.8e3 <= sample_rate / 2 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.receiver(${sample_rate}, ${center_freq}, ${antennas})

documentation: |-
  Finds and decodes AIS bursts on each channel (161.975 and 162.025 MHz) that lies inside the band. It needs no tuner correction up to 60 ppm and no slot timing, and it separates bursts that collide.

  Each burst leaves as a PDU with its samples, in order of arrival, also if it failed the CRC.

  Antennas: the inputs of one coherent radio. They are combined without any calibration.

  An rx_time tag on the first input sets the clock, and one that jumps marks lost samples. An rx_freq tag gives a new centre.

file_format: 1

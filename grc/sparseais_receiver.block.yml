id: sparseais_receiver
label: AIS Receiver
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: sample_rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: center_freq
  label: Centre frequency
  dtype: real
  default: '162e6'
- id: antennas
  label: Antennas
  dtype: int
  default: '1'
  hide: part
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
  dtype: complex
  multiplicity: ${antennas}

outputs:
- domain: message
  id: bursts
  optional: true

# GRC shows an assertion that fails as it stands here, so each starts with what to do.
asserts:
- ${ "Sample rate must be 24e3 to 64e6" and 24e3 <= sample_rate <= 64e6 }
- ${ "Antennas must be 1 to 16" and 1 <= antennas <= 16 }
- ${ "No AIS channel is in the band. Set Sample rate to 96e3 or more, and Centre frequency to 162e6" and min(abs(abs(center_freq - 162e6) - 25e3), abs(abs(center_freq - 156.8e6) - 25e3)) + 4.8e3 <= sample_rate / 2 }

templates:
  imports: from gnuradio import sparseais
  make: |-
    sparseais.receiver(${sample_rate}, ${center_freq}, ${antennas}, memory=${memory})
    self.${id}.set_station(${station})
    % if memory_file():
    self.${id}.keep_memory_in(${memory_file})
    % endif
  callbacks:
  - set_center_freq(${center_freq})
  - set_station(${station})

documentation: |-
  Finds and decodes AIS bursts on each channel (161.975 and 162.025 MHz, and 156.775 and 156.825 MHz) that lies inside the band. It needs no tuner correction up to 60 ppm and no slot timing, and it separates bursts that collide.

  Each burst leaves as a PDU with its samples, in order of arrival, also if it failed the CRC.

  Sample rate: must be the source's, or nothing is decoded.
  Centre frequency, Station: can change while running. The station's name goes into each burst.
  Antennas: the inputs of one coherent radio. They are combined without any calibration.

  An rx_time tag on the first input sets the clock, and one that jumps marks lost samples. An rx_freq tag gives a new centre.

  Ship memory: known ships are decoded at lower levels, and such messages are marked as aided. With a memory file, a live station remembers them from one run to the next.

file_format: 1

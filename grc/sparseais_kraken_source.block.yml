id: sparseais_kraken_source
label: KrakenSDR Source
category: '[Sparse AIS]'
flags: [python, throttle]

parameters:
- id: protocol
  label: Server
  dtype: enum
  default: kraken
  options: [kraken, kraken2]
  option_labels: [Heimdall DAQ, Kraken Suite V2]
- id: host
  label: Host
  dtype: string
  default: '127.0.0.1'
- id: port
  label: Data port
  dtype: int
  default: '0'
  hide: ${ 'none' if port else 'part' }
- id: antennas
  label: Antennas
  dtype: int
  default: '5'
- id: sample_rate
  label: Sample rate
  dtype: real
  default: '2.4e6'
- id: center_freq
  label: Centre frequency
  dtype: real
  default: '162e6'
- id: gain
  label: Gain (dB)
  dtype: raw
  default: '40.2'

outputs:
- domain: stream
  dtype: complex
  multiplicity: ${ antennas }

asserts:
- ${ 0 <= port < 65535 }
- ${ 1 <= antennas <= 16 }
- ${ 24e3 <= sample_rate <= 64e6 }
- ${ 1e6 <= center_freq <= 4e9 }
- ${ gain == 'auto' or 0 <= gain <= 50 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.kraken_source(${host}, ${port} or None, '${protocol}', ${antennas}, ${sample_rate}, ${center_freq}, ${gain})

documentation: |-
  A KrakenSDR's coherent antennas, one per output. It tunes the DAQ, waits for one that is not up yet, reconnects when it drops or stalls, and says so on standard error.

  Only calibrated frames from the antennas come out. An rx_time tag, in Unix time, marks the first sample and each one that follows a calibration or a dropped frame.

  Server: the Heimdall DAQ needs out_data_iface_type = eth in daq_chain_config.ini.
  Data port: 0 is the server's usual one, 5000 or 8091. Its control port is the next one up.
  Sample rate: what the DAQ is set to give, after its decimation. Any other ends the stream.
  Gain: 0 to 50, or 'auto' in quotes.

file_format: 1

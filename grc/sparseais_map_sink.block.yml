id: sparseais_map_sink
label: AIS Map
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: address
  label: Address
  dtype: string
  default: '8100'
- id: position
  label: Position
  dtype: raw
  default: None
- id: station
  label: Station
  dtype: string
  default: ''
  hide: part

inputs:
- domain: message
  id: bursts

asserts:
- ${ "Address is PORT or HOST:PORT" and str(address).rpartition(':')[2].isdigit() }
- ${ "Position is None or (latitude, longitude)" and (position is None or abs(position[0]) <= 90 and abs(position[1]) <= 180) }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.map_sink(${address}, ${position}, ${station})

documentation: |-
  Serves the live map that `sparseais listen --web` serves: ships, tracks, alerts and each ship's last waveform, with /api/ships.geojson and /metrics. It prints the page's address. The page lasts as long as the program, so a flowgraph that ends should wait for a key.

  Address: a port, for this machine alone, or HOST:PORT. The page has no password.
  Position: the station's (latitude, longitude), for ranges and bearings.
  Station: the page's title.

  Give it one producer: a receiver, a locator, an NMEA Source or an Archive Source.

file_format: 1

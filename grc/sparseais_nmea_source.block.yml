id: sparseais_nmea_source
label: NMEA Source
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: source
  label: Source
  dtype: string
  default: tcp://127.0.0.1:10110
- id: station
  label: Station
  dtype: string
  default: ''
  hide: part
- id: baud
  label: Baud
  dtype: int
  default: '0'
  hide: part

outputs:
- domain: message
  id: bursts

asserts:
- ${ len(source) > 0 }
- ${ baud >= 0 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.nmea_source(${source}, ${station}, ${baud})

documentation: |-
  Publishes each AIS message of a log or a live feed as a burst without samples and without measurements. A log ends the flowgraph; a feed connects again whenever it breaks.

  Source: a file, which may be compressed; "-" for standard input; tcp://HOST:PORT; udp://[HOST:]PORT; or a serial port such as /dev/ttyUSB0.

  Station: the name for messages whose lines name none.

  Baud: for a serial port. 0 stands for 38400.

file_format: 1

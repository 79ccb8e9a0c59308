id: sparseais_json_sink
label: AIS JSON Sink
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: destination
  label: Destination
  dtype: string
  default: '-'
- id: tag
  label: Tag block name
  dtype: string
  default: ''
  hide: part
- id: live
  label: Live
  dtype: bool
  default: 'False'
  hide: part

inputs:
- domain: message
  id: bursts

asserts:
- ${ len(destination) > 0 }
- ${ len(tag) <= 15 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.json_sink(destination=${destination}, tag=${tag}, live=${live})

documentation: |-
  Writes each decoded burst as a line of JSON: its sentences, decoded fields, time of arrival, Eb/N0 and carrier offset, any alerts, and its bearing if it came through a Locator. Bursts that failed the CRC are skipped. Give each sink one destination and one producer: the first producer to finish ends it.

  Destination:
    - is standard output.
    A file name appends to that file. With .gz it is compressed, and with %Y-%m-%d there is one a day. With .csv it is a table.
    udp://HOST:PORT sends a datagram per line.
    tcp://PORT serves this machine, and tcp://0.0.0.0:PORT the network.
  Tag block name: if set, a tag block with this station name and the time goes ahead of each sentence.
  Live: set it behind a radio. When a file or pipe stalls, messages are then dropped rather than piled up, and a burst without a time gets the computer's.

file_format: 1

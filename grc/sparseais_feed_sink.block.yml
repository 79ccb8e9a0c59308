id: sparseais_feed_sink
label: AIS Feed Sink
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: url
  label: URL
  dtype: string
  default: 'udp://127.0.0.1:10110'
- id: live
  label: Live
  dtype: bool
  default: 'True'
  hide: part

inputs:
- domain: message
  id: bursts

asserts:
- ${ '://' in url or url.startswith('$') }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.feed_sink(url=${url}, live=${live})

documentation: |-
  Sends each decoded burst to a server or broker, as the command's --send does. It reconnects by itself, keeps 10,000 messages meanwhile, and logs when the destination goes and comes back. Give each sink one producer: the first producer to finish ends it.

  URL:
    udp://HOST:PORT, tcp://HOST:PORT or tls://HOST:PORT sends NMEA.
    http(s)://HOST/PATH posts batches as AIS-catcher does.
    mqtt(s)://HOST/TOPIC publishes JSON.
    Options follow #, as in #format=json&types=1-3&every=30s. docs/feeds.md lists them, and says how to keep a password out of the flowgraph.
  Live: behind a radio, a slow destination loses its oldest messages. Otherwise the flowgraph waits for it.

file_format: 1

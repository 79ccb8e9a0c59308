id: sparseais_locator
label: AIS Locator
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: latitude
  label: Latitude
  dtype: real
  default: '0'
- id: longitude
  label: Longitude
  dtype: real
  default: '0'
- id: positions
  label: Positions (m)
  dtype: raw
  default: '[(0, 0.7), (0.666, 0.216), (0.411, -0.566), (-0.411, -0.566), (-0.666, 0.216)]'
- id: facing
  label: Facing (degrees)
  dtype: raw
  default: None
  hide: part

inputs:
- id: bursts
  domain: message

outputs:
- id: bursts
  domain: message
  optional: true

asserts:
- ${ "Latitude must be -90 to 90" and -90 <= latitude <= 90 }
- ${ "Longitude must be -180 to 180" and -180 <= longitude <= 180 }
- ${ "Give 2 to 16 positions" and 2 <= len(positions) <= 16 }

templates:
  imports: from gnuradio import sparseais
  make: sparseais.locator(${latitude}, ${longitude}, ${positions}, ${facing})
  callbacks:
  - set_site(${latitude}, ${longitude}, ${positions}, ${facing})

documentation: |-
  Gives each burst from a receiver with several antennas a bearing, and checks the position that it claims.

  Latitude, Longitude: where the array stands, in degrees.
  Positions: metres (east, north) of each antenna, in the order of the receiver's inputs.
  Facing: for antennas in a line, the bearing of the side that ships are on.
  All can change while running; the array is then calibrated afresh.

  It calibrates the array from the ships' own reports, and again whenever the phases jump or the array turns. It logs what it suspects: swapped cables, wrong positions, a dead antenna, a swaying array or a misplaced station.

  Every burst passes through, with position_check added: consistent, mismatch (the signal comes from elsewhere, by a false position or a reflection) or unknown. bearing_deg (clockwise from true north) and bearing_sigma_deg are added once the station is sure, with mirror_bearing_deg, the other candidate, on a line; and claimed_bearing_deg and claimed_range_m if the message places its transmitter.

file_format: 1

id: sparseais_grdoa_estimator
label: GRDOA Estimator
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: antennas
  label: Antennas
  dtype: int
  default: '10'
- id: snapshots
  label: Snapshots
  dtype: int
  default: '4096'
- id: sources
  label: Sources (0 counts them)
  dtype: int
  default: '0'
- id: spacing
  label: Spacing (wavelengths)
  dtype: real
  default: '0.5'
  hide: ${ 'all' if len(positions) else 'none' }
- id: positions
  label: Positions (wavelengths)
  dtype: raw
  default: '[]'
  hide: part
- id: sector
  label: Sector (degrees)
  dtype: real_vector
  default: '[]'
  hide: part
- id: calibration
  label: Calibration
  dtype: complex_vector
  default: '[]'
  hide: part
- id: method
  label: Method
  dtype: string
  default: fast
  options: [fast, paper]
  option_labels: [Fast, Paper]
- id: outputs
  label: Streams
  dtype: int
  default: '1'
  options: [0, 1, 2, 4]
  option_labels: [None, Spectrum, Spectrum and angles, All]
  hide: part
- id: max_sources
  label: Sources per vector
  dtype: int
  default: '2'
  hide: part
- id: spectrum_points
  label: Spectrum points
  dtype: int
  default: '512'
  hide: part

inputs:
- domain: stream
  dtype: complex
  multiplicity: ${ antennas }

outputs:
- label: spectrum
  domain: stream
  dtype: float
  vlen: ${ spectrum_points }
  hide: ${ outputs < 1 }
- label: angles
  domain: stream
  dtype: float
  vlen: ${ max_sources }
  hide: ${ outputs < 2 }
- label: powers
  domain: stream
  dtype: float
  vlen: ${ max_sources }
  hide: ${ outputs < 3 }
- label: sigmas
  domain: stream
  dtype: float
  vlen: ${ max_sources }
  hide: ${ outputs < 4 }
- id: estimates
  domain: message
  optional: true

asserts:
- ${ 2 <= antennas <= 32 }
- ${ 1 <= snapshots <= 4194304 }
- ${ 0 <= sources < antennas }
- ${ spacing > 0 }
- ${ len(positions) in (0, antennas) }
- ${ len(sector) in (0, 2) }
- ${ len(calibration) in (0, antennas) }
- ${ 1 <= max_sources <= 32 }
- ${ 2 <= spectrum_points <= 16384 }

templates:
  imports: from gnuradio import sparseais
  make: |-
    sparseais.grdoa_estimator(
        antennas=${antennas},
        snapshots=${snapshots},
        sources=${sources},
        spacing=${spacing},
        positions=${positions},
        sector=${sector},
        calibration=${calibration},
        method=${method},
        max_sources=${max_sources},
        spectrum_points=${spectrum_points})
  callbacks:
  - set_sources(${sources})
  - set_calibration(${calibration})
  - set_method(${method})

documentation: |-
  Finds the directions of the sources in each block of snapshots from a coherent array.

  Spacing: of a line, whose angles run from broadside, -90 to 90 degrees.
  Positions: (east, north) per antenna for any flat shape; angles then run clockwise from north, 0 to 360.
  Sector: [low, high] limits the search. Antennas over half a wavelength apart need one.
  Calibration: each antenna's complex gain, which is divided out.
  Method: Fast reaches the Cramer-Rao bound. Paper is GRDOA as published, for an even line.

  Each block gives one vector per stream. The spectrum spans the sector in dB, for a QT GUI Vector Sink. Angles, powers and standard errors are those of the strongest sources, by ascending angle, padded with NaN.

  The port estimates gives a dictionary: angles_deg, powers, sigmas_deg, noise_power, dead_antennas, offset, and error if the block could not be used.

file_format: 1

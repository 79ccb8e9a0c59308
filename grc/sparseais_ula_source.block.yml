id: sparseais_ula_source
label: ULA Snapshot Source
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: elements
  label: Elements
  dtype: int
  default: '10'
- id: spacing
  label: Spacing (wavelengths)
  dtype: real
  default: '0.5'
- id: angles_deg
  label: Angles (degrees)
  dtype: real_vector
  default: '[-25, 5]'
- id: snr_db
  label: SNR (dB)
  dtype: real
  default: '10'
- id: levels_db
  label: Levels (dB)
  dtype: real_vector
  default: '[]'
  hide: part
- id: correlation
  label: Correlation
  dtype: real
  default: '0'
- id: inputs
  label: Inputs
  dtype: int
  default: '0'
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '1'
  hide: part
- id: gain_error_db
  label: Gain error (dB)
  dtype: real
  default: '0'
  hide: part
- id: phase_error_deg
  label: Phase error (degrees)
  dtype: real
  default: '0'
  hide: part
- id: positions
  label: Positions (wavelengths)
  dtype: raw
  default: '[]'
  hide: part

inputs:
- domain: stream
  dtype: complex
  multiplicity: ${ inputs }
  hide: ${ inputs == 0 }

outputs:
- domain: stream
  dtype: complex
  multiplicity: ${ elements }

asserts:
- ${ 2 <= elements <= 32 }
- ${ spacing > 0 }
- ${ 0 <= correlation <= 1 }
- ${ 0 <= inputs <= len(angles_deg) }
- ${ seed >= 0 }
- ${ 0 <= gain_error_db <= 40 }
- ${ 0 <= phase_error_deg <= 180 }
- ${ len(positions) in (0, elements) }

templates:
  imports: from gnuradio import sparseais
  make: |-
    sparseais.ula_source(
        elements=${elements},
        spacing=${spacing},
        angles_deg=${angles_deg},
        snr_db=${snr_db},
        correlation=${correlation},
        seed=${seed},
        gain_error_db=${gain_error_db},
        phase_error_deg=${phase_error_deg},
        inputs=${inputs},
        levels_db=${levels_db},
        positions=${positions})
  callbacks:
  - set_spacing(${spacing})
  - set_angles(${angles_deg})
  - set_levels(${levels_db})
  - set_snr(${snr_db})
  - set_correlation(${correlation})

documentation: |-
  Simulates what a line of antennas hears: one stream per element. It does not throttle.

  Angles: from broadside. Element m hears a source through exp(-2j pi spacing m sin(angle)).
  SNR: of a source of power 1, at each element. Levels raises or lowers each source from there.
  Correlation: between any two sources; 1 makes them coherent, as an echo is.
  Inputs: the first sources send these streams, such as AIS bursts, in place of Gaussian noise.
  Gain error, Phase error: each element is off by up to this much, drawn from the seed.
  Positions: (east, north) per element replaces the line, with angles clockwise from north.

  Spacing, angles, levels, SNR and correlation can change while it runs.

file_format: 1

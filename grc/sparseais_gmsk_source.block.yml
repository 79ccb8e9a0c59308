id: sparseais_gmsk_source
label: GMSK AIS Source
category: '[Sparse AIS]'
flags: [python]

parameters:
- id: sample_rate
  label: Sample rate
  dtype: real
  default: 'samp_rate'
- id: center_freq
  label: Centre frequency
  dtype: real
  default: '162e6'
- id: seconds
  label: Seconds
  dtype: real
  default: '0'
- id: seed
  label: Seed
  dtype: int
  default: '1'
- id: ebn0_db
  label: Eb/N0 (dB)
  dtype: real
  default: '20'
- id: ebn0_span_db
  label: Eb/N0 span (dB)
  dtype: real
  default: '0'
  hide: part
- id: noise
  label: Noise
  dtype: bool
  default: 'True'
  hide: part
- id: load
  label: Load
  dtype: real
  default: '0.5'
- id: ships
  label: Ships
  dtype: int
  default: '30'
- id: messages
  label: Messages
  dtype: raw
  default: '[]'
  hide: part
- id: log_file
  label: Log
  dtype: file_open
  default: ''
  hide: part
- id: repeat
  label: Repeat messages
  dtype: bool
  default: 'False'
  hide: part
- id: schedule
  label: Schedule
  category: Traffic
  dtype: string
  default: random
  options: [random, standard]
  option_labels: ['Random, by Load', 'Standard (SOTDMA)']
  hide: part
- id: channels
  label: Channels
  category: Traffic
  dtype: string
  default: '""'
  hide: part
- id: message_types
  label: Message types
  category: Traffic
  dtype: int_vector
  default: '[]'
  hide: part
- id: collisions
  label: Collisions
  category: Traffic
  dtype: real
  default: '0'
  hide: part
- id: collision_depth
  label: Bursts per collision
  category: Traffic
  dtype: int
  default: '2'
  hide: part
- id: collision_db
  label: Level difference (dB)
  category: Traffic
  dtype: raw
  default: 'None'
  hide: part
- id: collision_offset_bits
  label: Latest start (bits)
  category: Traffic
  dtype: real
  default: '0'
  hide: part
- id: liars
  label: Liars
  category: Traffic
  dtype: real
  default: '0'
  hide: part
- id: odd_ships
  label: Odd ships
  category: Traffic
  dtype: real
  default: '0'
  hide: part
- id: h
  label: Modulation index h
  category: Transmitters
  dtype: real
  default: '0.5'
  hide: part
- id: h_spread
  label: h spread
  category: Transmitters
  dtype: real
  default: '0'
  hide: part
- id: bt
  label: BT
  category: Transmitters
  dtype: real
  default: '0.4'
  hide: part
- id: bt_spread
  label: BT spread
  category: Transmitters
  dtype: real
  default: '0'
  hide: part
- id: tuner_error_hz
  label: Carrier offset (Hz)
  category: Transmitters
  dtype: real
  default: '0'
  hide: part
- id: carrier_spread_hz
  label: Carrier spread (Hz)
  category: Transmitters
  dtype: real
  default: '0'
  hide: part
- id: clock_spread_ppm
  label: Clock spread (ppm)
  category: Transmitters
  dtype: real
  default: '0'
  hide: part
- id: fading
  label: Fading
  category: Transmitters
  dtype: real
  default: '0'
  hide: part
- id: wander_rad
  label: Phase wander (rad)
  category: Transmitters
  dtype: real
  default: '0'
  hide: part
- id: slow_fading_db
  label: Slow fading (dB)
  category: Paths
  dtype: real
  default: '0'
  hide: part
- id: rayleigh_hz
  label: Rayleigh fading (Hz)
  category: Paths
  dtype: real
  default: '0'
  hide: part
- id: echo
  label: Echo
  category: Paths
  dtype: real
  default: '0'
  hide: part
- id: echo_delay_us
  label: Echo delays (us)
  category: Paths
  dtype: real_vector
  default: '(20, 100)'
  hide: part
- id: echo_phase_deg
  label: Echo phase (deg)
  category: Paths
  dtype: raw
  default: 'None'
  hide: part
- id: introductions
  label: Introductions
  category: Paths
  dtype: int
  default: '0'
  hide: part
- id: introduction_db
  label: Introduction Eb/N0 (dB)
  category: Paths
  dtype: real
  default: '15'
  hide: part
- id: interferers
  label: Interferers
  category: Paths
  dtype: raw
  default: '[]'
  hide: part
- id: antennas
  label: Antennas (m east, north)
  category: Station
  dtype: raw
  default: '[(0, 0)]'
  hide: part
- id: gain_error_db
  label: Gain errors (dB)
  category: Station
  dtype: real
  default: '0'
  hide: part
- id: phase_error_deg
  label: Phase errors (deg)
  category: Station
  dtype: real
  default: '0'
  hide: part
- id: gain_step_db
  label: Gain steps (dB)
  category: Station
  dtype: real
  default: '0'
  hide: part
- id: gain_steps_per_s
  label: Gain steps per second
  category: Station
  dtype: real
  default: '10'
  hide: part
- id: sample_clock_ppm
  label: Sample clock (ppm)
  category: Station
  dtype: real
  default: '0'
  hide: part
- id: latitude
  label: Latitude
  category: Station
  dtype: real
  default: '54.5'
  hide: part
- id: longitude
  label: Longitude
  category: Station
  dtype: real
  default: '6.5'
  hide: part
- id: sector_deg
  label: Sector (deg)
  category: Station
  dtype: real_vector
  default: '(0, 360)'
  hide: part

outputs:
- domain: stream
  dtype: complex
  multiplicity: ${ len(antennas) }
- domain: message
  id: sent
  optional: true

# GRC shows an assertion that fails as it stands here, so each starts with what to do.
asserts:
- ${ "Sample rate must be 19.2e3 to 100e6" and 19200 <= sample_rate <= 100e6 }
- ${ "No AIS channel is in the band. Set Sample rate to 96e3 or more, and Centre frequency to 162e6" and min(abs(abs(center_freq - 162e6) - 25e3), abs(abs(center_freq - 156.8e6) - 25e3)) <= (sample_rate - 9600) / 2 }
- ${ "Seconds and Seed cannot be negative" and seconds >= 0 and seed >= 0 }
- ${ "Load, Collisions, Liars and Odd ships are shares, from 0 to 1" and 0 <= load <= 1 and 0 <= collisions <= 1 and 0 <= liars <= 1 and 0 <= odd_ships <= 1 }
- ${ "Ships must be 0 to 100000" and 0 <= ships <= 100000 }
- ${ "h, with its spread, must be 0.1 to 1" and 0.1 <= h - h_spread and h + h_spread <= 1 }
- ${ "BT, with its spread, must be 0.2 to 2" and 0.2 <= bt - bt_spread and bt + bt_spread <= 2 }
- ${ "Give 1 to 16 antennas" and 1 <= len(antennas) <= 16 }

templates:
  imports: from gnuradio import sparseais
  make: |-
    sparseais.gmsk_source(
        sample_rate=${sample_rate},
        center_freq=${center_freq},
        seconds=${seconds},
        seed=${seed},
        ebn0_db=${ebn0_db},
        ebn0_span_db=${ebn0_span_db},
        noise=${noise},
        load=${load},
        ships=${ships},
        % if log_file():
        messages=sparseais.simulation.slotted_log(${log_file}, ${seconds}),
        % else:
        messages=${messages},
        % endif
        repeat=${repeat},
        schedule=${schedule},
        channels=${channels},
        message_types=${message_types},
        collisions=${collisions},
        collision_depth=${collision_depth},
        collision_db=${collision_db},
        collision_offset_bits=${collision_offset_bits},
        liars=${liars},
        odd_ships=${odd_ships},
        h=${h},
        h_spread=${h_spread},
        bt=${bt},
        bt_spread=${bt_spread},
        tuner_error_hz=${tuner_error_hz},
        carrier_spread_hz=${carrier_spread_hz},
        clock_spread_ppm=${clock_spread_ppm},
        fading=${fading},
        wander_rad=${wander_rad},
        slow_fading_db=${slow_fading_db},
        rayleigh_hz=${rayleigh_hz},
        echo=${echo},
        echo_delay_us=${echo_delay_us},
        echo_phase_deg=${echo_phase_deg},
        introductions=${introductions},
        introduction_db=${introduction_db},
        interferers=${interferers},
        antennas=${antennas},
        gain_error_db=${gain_error_db},
        phase_error_deg=${phase_error_deg},
        gain_step_db=${gain_step_db},
        gain_steps_per_s=${gain_steps_per_s},
        sample_clock_ppm=${sample_clock_ppm},
        latitude=${latitude},
        longitude=${longitude},
        sector_deg=${sector_deg},
    )
  callbacks:
  - set_ebn0_db(${ebn0_db})

documentation: |-
  Simulates AIS bursts in slots, as a receiver's antennas would hear them. It runs as fast as it can: add a Throttle for real time. It is for testing receivers; never connect it to a transmitter that has an antenna.

  By default a seeded fleet of moving ships reports positions and names. Messages, a list of AIVDM sentences or of payloads as bytes, are sent in order in place of the ships' own. A Log of NMEA sentences is sent with its own timing, in place of both.

  Seconds: 0 is endless, or ends after the last of the Messages.
  Eb/N0: of the furthest ships. The nearest are stronger by the span. It can change while running, and the noise stays.
  Schedule: Random fills slots by Load. Standard sends at real rates, by SOTDMA, ITDMA and CSTDMA.
  Load: the chance that a free slot starts a burst.
  Ships: 0 makes every burst a new ship's.
  Channels: any of the letters A to D; empty takes those inside the band.
  Collisions: the share of used slots that hold several bursts. With a level difference of None, each ship keeps its own level.
  Liars: the share of ships that claim a position 20 to 60 degrees from their own.
  A spread or an error is the most by which a ship or an antenna differs, either way.
  Fading: the amplitude of a second ray, 0 to 1.
  Odd ships: the share that break the standard.
  Echo: the amplitude of a second path, over the first's.
  Introductions: each ship's first so many positions arrive at the Introduction Eb/N0 at least.
  Interferers: such as [dict(kind='voice', ebn0_db=15)]. The kinds are carrier, voice and pager; further settings are channels, offset_hz, deviation_hz, rate_hz, on_s and off_s.
  Antennas: one output for each.

  The port "sent" gives each burst's truth as a burst PDU without samples, with bearing_deg, claimed_bearing_deg, range_m and liar.

file_format: 1

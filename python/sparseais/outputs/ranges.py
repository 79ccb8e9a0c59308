# SPDX-License-Identifier: GPL-3.0-or-later
"""The values that a field can truly have. Any other, such as latitude 91, is "not available".

From ITU-R M.1371 and IMO SN.1/Circ.289, as gpsd's "AIVDM/AIVDO protocol decoding" gives them.
"""

from math import inf

Range = tuple[float, float]

# Names are pyais's, and limits are in decoded units, both included.
_USUAL: dict[str, Range] = {
    "lat berth_lat start_lat end_lat ne_lat sw_lat": (-90, 90),
    "lon berth_lon start_lon end_lon ne_lon sw_lon": (-180, 180),
    "speed": (0, 102.2),
    "course heading facing wdir wgustdir cdir cdir2 cdir3 wavedir swelldir": (0, 359.9),
    "alt": (0, 4094),
    "year start_year end_year": (1, 9999),
    "month start_month end_month": (1, 12),
    "day start_day end_day": (1, 31),
    "hour start_hour end_hour": (0, 23),
    "minute start_minute end_minute": (0, 59),
    "imo draught airdraught length beam berth_length berth_depth": (0.001, inf),
    "persons amount vhfchan gauge_id_1 gauge_id_2 gauge_id_3 gauge_id_4": (1, inf),
    "duration horsepower tonnage": (0, 262_142),
    "totaloil": (0, 16_382),
    "min max": (-254, 254),
    "wspeed wgust": (0, 126),
    "airtemp": (-60, 60),
    "dewpoint": (-20, 50),
    "watertemp": (-10, 50),
    "humidity": (0, 100),
    "pressure": (799, 1201),
    "visibility": (0, 12.6),
    "waterlevel": (-10, 30),
    "cspeed cspeed2 cspeed3 waveheight swellheight": (0, 25.1),
    "cdepth2 cdepth3": (0, 30),
    "waveperiod swellperiod": (0, 60),
    "salinity": (0, 50.1),
    "seastate": (0, 12),
    "pressuretend leveltrend ice": (0, 2),
    "preciptype": (0, 6),
    "iceclass": (0, 14),
    "hazard": (0, 4),
}
_BY_NAME = {name: limits for names, limits in _USUAL.items() for name in names.split()}
_BY_LAYOUT: dict[tuple[str, str], Range] = {
    ("MessageType4", "second"): (0, 59),
    ("MessageType11", "second"): (0, 59),
    ("MessageType9", "speed"): (0, 1022),
    ("MessageType27", "speed"): (0, 62),
    ("MessageType8Dac1Fid11", "visibility"): (0, 25),
    ("MessageType8Dac1Fid21NonWmo", "pressuretend"): (0, 14),
}


def valid_range(layout: str, field: str) -> Range | None:
    """None if every code is a value."""
    return _BY_LAYOUT.get((layout, field)) or _BY_NAME.get(field)

# SPDX-License-Identifier: GPL-3.0-or-later
"""Every result that the paper prints as a number."""

# Section 4.1, in degrees.
FIRST_PEAK, FIRST_NEW_POINT_UPDATED = 14.02, 17.99
POINTS_SELECTED = 12
NEW_POINTS = (12.05, 16.97, 17.97)
ANGLES = {"GRDOA": (13.93, 17.64), "RSBL": (14.38,)}

# Table 2: seconds for 200 trials in MATLAB on a Core i3-7350K, by initial grid interval.
SECONDS = {
    "RSBL": {2: 13, 4: 7.18, 6: 6.19, 8: 5.15, 10: 4.38},
    "GRDOA": {2: 4.72, 4: 4.49, 6: 3.22, 8: 3.37, 10: 3.67},
    "GEDOA": {20: 5.19},
    "l1-SVD": {2: 24.9},
}

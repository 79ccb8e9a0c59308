// SPDX-License-Identifier: GPL-3.0-or-later
// Included before Highway, by each file that is compiled once per instruction set.
#pragma once

// Wide needs vectors of a size known at compile time, and two more x86 variants gain nothing.
#define HWY_DISABLED_TARGETS                                                                       \
    (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | HWY_AVX3_DL)

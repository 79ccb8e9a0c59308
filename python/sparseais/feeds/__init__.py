# SPDX-License-Identifier: GPL-3.0-or-later
"""Gets messages to logs and over the network, each destination at its own pace.

A Distributor turns each batch of bursts into text once per format, and hands what passes each
destination's Filter to its Feed. A Feed has a queue and a thread, and drives a Link, which knows
one protocol. Modules load only when a destination needs them.
"""

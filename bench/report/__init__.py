# SPDX-License-Identifier: GPL-2.0
"""Running the benchmarks in guests, and reporting what they measured."""

# SPDX-License-Identifier: GPL-2.0
"""The benchmarks. Their Python is in report/."""

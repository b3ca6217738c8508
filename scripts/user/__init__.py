# SPDX-License-Identifier: GPL-2.0
"""make demo, make try and make run."""

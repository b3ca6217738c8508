# SPDX-License-Identifier: GPL-2.0
"""The test suite, lint, mutation, coverage and the build matrix."""

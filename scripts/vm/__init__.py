# SPDX-License-Identifier: GPL-2.0
"""Kernels, emulators and guests, and building for them."""

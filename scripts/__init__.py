# SPDX-License-Identifier: GPL-2.0
"""What the Makefile's guest targets run. user/ and checks/ stand on vm/."""

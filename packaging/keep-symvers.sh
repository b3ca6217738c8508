#!/bin/sh -e
# SPDX-License-Identifier: GPL-2.0
# keep-symvers.sh DIRECTORY: DKMS discards its build tree, but client modules need this file.

install -Dm644 Module.symvers "$1/Module.symvers"

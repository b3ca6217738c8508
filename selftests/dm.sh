# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Device-mapper without udev, for the test and the benchmark of kws-crypt.

export DM_DISABLE_UDEV=1

# random_key DIGITS: made as text, so that no program has had the key's bytes.
random_key() {
	head -c 8192 /dev/urandom | tr -dc 0-9a-f | cut -c "-$1"
}

# dm_create NAME TABLE
dm_create() {
	echo "$2" | dmsetup --noudevsync create "$1"
}

dm_remove() {
	dmsetup --noudevsync remove "$@"
}

# crypt_create ENGINE SECTORS DEVICE: makes /dev/mapper/crypt.
crypt_create() {
	dm_create crypt "0 $2 kws-crypt aes-xts-plain64 $(random_key 128) 0 $3 0 engine=$1"
}

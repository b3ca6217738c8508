# SPDX-License-Identifier: GPL-2.0
"""The kernel's own modules as clients of kws: what a guest needs to test each."""

from pathlib import Path

from scripts.vm import convert, debian, host, kernels, userland
from scripts.vm.kernels import Kernel

DISK_MODULES = ("brd", "crc32c_generic", "ext4")
CIPHERS = ("aesni-intel", "xts", "ecb", "cbc", "lrw", "essiv", "twofish_generic", "serpent_generic")
NET_MODULES = ("veth", "dummy", "ipv6", "nf_conntrack", "iptable_filter", "iptable_nat",
               "iptable_mangle", "xt_length", "xt_nat", "xt_mark", "xt_tcpudp")

STRESS = {"stress-ng": "stress-ng"}
VERITY = {"veritysetup": "cryptsetup-bin"}
# cryptsetup's tests are bash scripts, and use options that busybox lacks.
CRYPTSETUP = {"bash": "bash", "cryptsetup": "cryptsetup-bin", "losetup": "mount",
              "dd": "coreutils", "stat": "coreutils", "sha256sum": "coreutils"}
BTRFS = {"btrfs": "btrfs-progs", "mkfs.btrfs": "btrfs-progs"}
XFS = {"mkfs.xfs": "xfsprogs", "xfs_repair": "xfsprogs"}
NVME = ("host/nvme-core", "host/nvme-fabrics", "target/nvmet", "target/nvme-loop")
NETWORK = {"bash": "bash", "ip": "iproute2", "ss": "iproute2", "wg": "wireguard-tools",
           "iperf3": "iperf3", "ping": "iputils-ping", "ping6": "iputils-ping", "ncat": "ncat",
           "iptables-legacy": "iptables"}


def _libgcc() -> dict[str, Path]:
    """A program whose threads exit loads it by name."""
    path = Path(host.output(["gcc", "-print-file-name=libgcc_s.so.1"]).strip())
    return {f"lib/x86_64-linux-gnu/{path.name}": path}


def _cryptsetup(test: str, kernel: Kernel) -> dict[str, Path]:
    """The tests of the version that this machine's Debian has."""
    suite = host.output(["sh", "-c", '. /etc/os-release && echo "$VERSION_CODENAME"']).strip()
    return {f"kws/{test}": debian.source("cryptsetup", suite) / "tests" / test,
            **userland.programs(CRYPTSETUP), **_libgcc(),
            **userland.kernel_modules(kernel, ["loop"], "modules/cryptsetup")}


def _ram_disk(kernel: Kernel) -> dict[str, Path]:
    """For a test that loads it again in another size."""
    return {"kws/stock/brd.ko": [*userland.kernel_modules(kernel, ["brd"]).values()][-1]}


def dm_crypt(kernel: Kernel) -> dict[str, Path]:
    return userland.programs(userland.STORAGE) | _ram_disk(kernel) | convert.files(
        kernel, convert.in_source(kernel, "drivers/md/dm-crypt"), [*CIPHERS, *DISK_MODULES])


def dm_crypt_and_cryptsetup(kernel: Kernel) -> dict[str, Path]:
    return dm_crypt(kernel) | _cryptsetup("mode-test", kernel)


def dm_verity(kernel: Kernel) -> dict[str, Path]:
    """Its queue is per-CPU."""
    module = convert.in_source(kernel, "drivers/md/dm-verity", unpin=True)
    return userland.programs(userland.STORAGE | VERITY) | convert.files(
        kernel, module, DISK_MODULES)


def dm_verity_and_cryptsetup(kernel: Kernel) -> dict[str, Path]:
    return dm_verity(kernel) | _cryptsetup("verity-compat-test", kernel)


def split_verity(kernel: Kernel) -> dict[str, Path]:
    return userland.programs(userland.STORAGE | VERITY) | convert.files(
        kernel, convert.split(kernel, "drivers/md/dm-verity"), DISK_MODULES)


def split_zram(kernel: Kernel) -> dict[str, Path]:
    return userland.programs(userland.STORAGE) | convert.files(
        kernel, convert.split(kernel, "drivers/block/zram/zram"), ["brd"])


def split_modules(kernel: Kernel) -> dict[str, Path]:
    return split_verity(kernel) | split_zram(kernel)


def split_verity_and_cryptsetup(kernel: Kernel) -> dict[str, Path]:
    return split_verity(kernel) | _cryptsetup("verity-compat-test", kernel)


def loop(kernel: Kernel) -> dict[str, Path]:
    return userland.programs(userland.STORAGE | STRESS) | convert.files(
        kernel, convert.in_source(kernel, "drivers/block/loop"), DISK_MODULES)


def btrfs(kernel: Kernel) -> dict[str, Path]:
    programs = userland.programs(userland.STORAGE | STRESS | BTRFS) | _libgcc()
    return programs | _ram_disk(kernel) | convert.files(
        kernel, convert.in_source(kernel, "fs/btrfs"), ["brd", "crc32c_generic"])


def xfs(kernel: Kernel) -> dict[str, Path]:
    programs = userland.programs(userland.STORAGE | STRESS | XFS) | _libgcc()
    return programs | _ram_disk(kernel) | convert.files(
        kernel, convert.in_source(kernel, "fs/xfs", unpin=True), ["brd", "crc32c_generic"])


def raid(kernel: Kernel) -> dict[str, Path]:
    return userland.programs(userland.STORAGE | {"mdadm": "mdadm"}) | _ram_disk(kernel) | (
        convert.files(kernel, convert.in_source(kernel, "drivers/md/raid456"),
                      ["brd", "crc32c_generic"]))


def nvme(kernel: Kernel) -> dict[str, Path]:
    """The target's queue is per-CPU in some versions. The stock modules are loaded at boot."""
    files = userland.programs(userland.STORAGE)
    for path in NVME:
        module = convert.in_source(kernel, f"drivers/nvme/{path}", unpin=True)
        files |= convert.files(kernel, module, [module.name or ""])
    return files


def wireguard(kernel: Kernel) -> dict[str, Path]:
    module = convert.in_source(kernel, "drivers/net/wireguard", unpin=True)
    programs = userland.programs(NETWORK)
    programs["ref/iptables"] = programs["ref/iptables-legacy"]
    xtables = next(Path("/usr/lib").glob("*/xtables"))
    return {"kws/netns.sh": kernels.source() / "tools/testing/selftests/wireguard/netns.sh",
            str(xtables.relative_to("/")): xtables, **programs, **_libgcc(),
            **convert.files(kernel, module, NET_MODULES)}

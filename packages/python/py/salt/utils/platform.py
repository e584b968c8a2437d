"""Brine runs only on Linux, and never as a proxy minion."""

import os


def is_linux() -> bool:
    return True


def is_aarch64() -> bool:
    return os.uname().machine == "aarch64"


def _no() -> bool:
    return False


is_windows = is_darwin = is_sunos = is_smartos = is_smartos_zone = is_smartos_globalzone = is_junos = _no
is_freebsd = is_netbsd = is_openbsd = is_aix = is_proxy = spawning_platform = _no

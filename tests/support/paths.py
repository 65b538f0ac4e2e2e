# SPDX-License-Identifier: MIT
"""Where things are."""

import os
import platform
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
BUILD = ROOT / os.environ.get("CORETALLY_BUILD", "build")
CORETALLY = BUILD / "coretally"
HOST_ARCH = platform.machine().replace("aarch64", "arm64")


def build_for(arch):
    return BUILD if arch == HOST_ARCH else BUILD / arch


def search_path(arch=HOST_ARCH):
    """The part of PATH that finds coretally and the workloads."""
    return f"{build_for(arch)}:{build_for(arch) / 'workloads'}"

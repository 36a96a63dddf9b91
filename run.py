"""Sets InkShield up in `.venv` and starts it: `python run.py [FILE...]`, or `python run.py --test`.

It needs only Python. `--setup` prepares everything, the development tools too, and starts nothing.
"""

from __future__ import annotations

import ctypes.util
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import threading
import urllib.request
import venv
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

TORCH_INDEXES = "https://download.pytorch.org/whl"
PROBE_SECONDS = 3
# PyTorch's builds for NVIDIA cards, best first: the compute capabilities of each, and its oldest driver.
CUDA_BUILDS = {"cu130": (7.5, 99, 580), "cu126": (5.0, 9.0, 528), "cu128": (7.5, 99, 570)}

# What Qt's wheels expect of a Linux system, with the Debian and Ubuntu packages that hold it.
QT_LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "glib-2.0": "libglib2.0-0",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-shape": "libxcb-shape0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
}


def call(*command: str | Path, folder: Path | None = None) -> None:
    if status := subprocess.call(command, cwd=folder):
        sys.exit(status)


def unsupported_platform() -> str | None:
    """Why PyTorch or Qt has no build for this Python, if so."""
    if sys.maxsize < 2**32:
        return "InkShield needs a 64-bit Python, and this one is 32-bit. Install one from python.org."
    if platform.system() == "Darwin" and platform.machine() == "x86_64":
        return (
            "InkShield can't run on an Intel Mac, for which PyTorch is no longer made. If this Mac has Apple "
            "silicon, this Python was built for Intel: install the one from python.org."
        )
    if sysconfig.get_platform() == "win-arm64":
        return (
            "InkShield can't run in Python for ARM on Windows, for which some of its packages aren't made. "
            "Install the 64-bit (x64) Python from python.org, which Windows runs too, and use that."
        )
    return None


def nvidia_card() -> tuple[float, int] | None:
    """The first card's compute capability, and its driver's major version."""
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        capability, driver = subprocess.check_output(query, text=True, timeout=20).splitlines()[0].split(",")
        return float(capability), int(driver.split(".")[0])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return None


def torch_build() -> str | None:
    """The build that suits this machine, or None where the default index has it."""
    build = "cpu"
    if card := nvidia_card():
        suitable = (
            name
            for name, (oldest, newest, driver) in CUDA_BUILDS.items()
            if oldest <= card[0] <= newest and card[1] >= driver
        )
        build = next(suitable, "cpu")
    return None if build == ("cu130" if platform.system() == "Linux" else "cpu") else build


def can_reach(index: str) -> bool:
    """Asked in a thread, since looking up a name can outlast any timeout."""
    answers = []

    def ask() -> None:
        with (
            suppress(OSError, HTTPException),
            urllib.request.urlopen(f"{index}/torch/", timeout=PROBE_SECONDS) as page,
        ):
            answers.append(b".whl" in page.read(20_000))  # and not a proxy's own page

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(PROBE_SECONDS)
    return any(answers)


def install_torch() -> None:
    """Where this installs nothing, PyTorch comes from the default index with the other packages."""
    build, installed = torch_build(), ENVIRONMENT / "torch-build"
    if build is None or (installed.exists() and installed.read_text() == build):
        return
    index = f"{TORCH_INDEXES}/{build}"
    if can_reach(index):
        import tomllib  # here, since an old Python must get as far as being told that it is old

        needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
        packages = [package for package in needed if re.match(r"torch(vision)?\b", package)]
        # pip would take another build of the same version for this one.
        call(PYTHON, "-m", "pip", "uninstall", "--quiet", "--yes", "torch", "torchvision")
        if subprocess.call([PYTHON, "-m", "pip", "install", "--index-url", index, *packages]) == 0:
            installed.write_text(build)
            return
    print(f"PyTorch can't be had from {index}, so it comes from the default index.", flush=True)


def install_qt_libraries() -> None:
    missing = [package for name, package in QT_LIBRARIES.items() if not ctypes.util.find_library(name)]
    if not missing:
        return
    install = ["apt-get", "install", "-y", *missing]
    if not shutil.which("apt-get"):
        print(
            f"Qt may need these libraries, here by their Debian names: {' '.join(missing)}", file=sys.stderr
        )
    elif os.geteuid() == 0:
        call("apt-get", "update")
        call(*install)
    else:
        sys.exit(
            f"Qt needs some system libraries. Run this, then try again:\n\n    sudo {shlex.join(install)}"
        )


def install_packages(for_development: bool) -> None:
    """Installs once, and again whenever pyproject.toml changes or the checkout moves."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    done = ENVIRONMENT / f"installed-{'dev' if for_development else 'app'}"
    if done.exists() and done.read_text() == wanted:
        return
    print("Installing InkShield in .venv. The first time, this takes a few minutes.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install_torch()
    call(PYTHON, "-m", "pip", "install", "--editable", ".[dev]" if for_development else ".", folder=ROOT)
    done.write_text(wanted)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before pip can check the version
        sys.exit("InkShield needs Python 3.11 or newer.")
    if reason := unsupported_platform():
        sys.exit(reason)
    mode = arguments[0] if arguments[:1] in (["--test"], ["--setup"]) else ""
    if sys.platform == "linux":
        install_qt_libraries()
    install_packages(for_development=bool(mode))
    if mode == "--test":
        workers = str(min(4, os.cpu_count() or 1))
        call(PYTHON, "-m", "pytest", "-n", workers, *arguments[1:], folder=ROOT)
    elif not mode:
        call(PYTHON, "-m", "inkshield_desktop", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])

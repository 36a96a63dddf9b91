"""Sets InkShield up in `.venv` and starts it: `python run.py [FILE...]`, or `python run.py --test`.

It needs only Python. `--setup` prepares everything, the development tools too, and starts nothing.
"""

from __future__ import annotations

import ctypes.util
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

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
    call(PYTHON, "-m", "pip", "install", "--editable", ".[dev]" if for_development else ".", folder=ROOT)
    done.write_text(wanted)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before pip can check the version
        sys.exit("InkShield needs Python 3.11 or newer.")
    mode = arguments[0] if arguments[:1] in (["--test"], ["--setup"]) else ""
    if sys.platform == "linux":
        install_qt_libraries()
    install_packages(for_development=bool(mode))
    if mode == "--test":
        call(PYTHON, "-m", "pytest", *arguments[1:], folder=ROOT)
    elif not mode:
        call(PYTHON, "-m", "inkshield_desktop", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])

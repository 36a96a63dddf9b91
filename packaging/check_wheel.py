"""Builds the wheel, installs it outside the checkout, and runs the window and both jobs from it, offline.

`python packaging/check_wheel.py [SOURCE]` takes any source that pip does, such as a `git+file:` address.
The dependencies are those of the Python that runs this.
"""

import os
import shutil
import site
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_WEIGHT_BYTES = 24_000_000

USE = """
import socket, sys
socket.socket.connect = lambda *_: sys.exit("the network was used")

import inkshield
from inkshield.files import resource
from PySide6.QtWidgets import QApplication
from inkshield_desktop.window import MainWindow

assert all(str(path).startswith(sys.prefix) for path in (inkshield.__file__, resource("weights")))
assert inkshield.protect_file(resource("samples/ballpoint.webp"), "copy.png").status == "protected"
with inkshield.WriterLibrary("writers.sqlite") as library:
    inks = {name: inkshield.read_ink(resource(f"samples/demo-{name}.inkml")) for name in ("alder", "birch")}
    for name, ink in inks.items():
        library.enrol(name, ink[8:])
    assert library.identify(inks["birch"][:8]).match == "birch"
app, window = QApplication([]), MainWindow()
window.show()
app.processEvents()
assert window.close()
"""


def check(source: str | None, folder: Path) -> None:
    def run(*command: str | Path) -> None:
        settings = {"QT_QPA_PLATFORM": "offscreen", "INKSHIELD_HOME": str(folder / "home")}
        subprocess.run(command, cwd=folder, env=os.environ | settings, check=True)

    if source is None:  # a copy, so that nothing left from an earlier build gets in
        ignored = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info")
        source = str(shutil.copytree(ROOT, folder / "source", ignore=ignored))
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", source)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    assert all(name.startswith("inkshield") for name in sizes), "a stray top-level package"
    assert sum(size for name, size in sizes.items() if name.endswith(".safetensors")) <= MOST_WEIGHT_BYTES

    venv.create(folder / "venv", symlinks=os.name != "nt")
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    python = programs / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", wheel)
    # A path named in a .pth file lends its packages, but not its editable installs.
    packages = next((folder / "venv").rglob("site-packages"))
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    run(programs / "inkshield", "doctor")
    run(python, "-c", USE)
    print(f"{wheel.name} works outside the checkout")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        check(sys.argv[1] if sys.argv[1:] else None, Path(name).resolve())

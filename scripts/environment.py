"""Set up all that the project needs in `.venv`, using only Python's standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
_XCB = ("cursor0", "icccm4", "keysyms1", "shape0", "xinerama0", "image0", "render-util0", "randr0")
_QT_AND_GL = [
    *("libgl1", "libegl1", "libgl1-mesa-dri", "libglx-mesa0", "libdbus-1-3", "libglib2.0-0"),
    *("libfontconfig1", "fonts-dejavu-core", "libxkbcommon-x11-0"),
    *(f"libxcb-{name}" for name in _XCB),
]


def is_headless() -> bool:
    return sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & {
        name for name, value in os.environ.items() if value
    }


def set_up(extra: str, virtual_display: bool = False) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("napari-fuzzy needs Python 3.11 or newer.")
    if shutil.which("apt-get"):
        venv = [] if find_spec("ensurepip") else ["python3-venv"]
        _install_debian([*_QT_AND_GL, *venv, *["xvfb", "xauth"] * virtual_display])
    stamp = VENV / f"installed-{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "-e", f"{ROOT}[{extra}]"], check=True)
        stamp.write_text(wanted)


def _install_debian(packages: list[str]) -> None:
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.check_output(query, text=True).splitlines()
    present = {
        w for line in lines if line.startswith("installed") for w in line.replace(",", " ").split()
    }
    if missing := [package for package in packages if package not in present]:
        print("Installing system packages:", *missing)
        apt = [*["sudo"] * (os.geteuid() != 0), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing], check=True)

"""Install the last commit as users do, outside the checkout, and run the main job from the menu.

It tries a wheel and a git URL with each Qt binding, under the Python that runs this script, from
a read-only folder. It needs a display, and a user whom file permissions bind.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    url = f"git+{ROOT.as_uri()}"
    for binding in ("pyqt6", "pyside6"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
            python = folder / "env/bin/python"
            pip = [python, "-m", "pip", "-q", "--disable-pip-version-check"]
            subprocess.run([*pip, "wheel", "--no-deps", "-w", folder, url], check=True)
            for kind, source in (("wheel", next(folder.glob("*.whl")).as_uri()), ("git URL", url)):
                subprocess.run([*pip, "install", source, f"napari[{binding}]"], check=True)
                print(f"Python {sys.version.split()[0]}, {binding}, {kind}:", end=" ", flush=True)
                home = {"HOME": str(folder / kind), "XDG_CACHE_HOME": str(folder / kind)}
                subprocess.run(["chmod", "-R", "a-w", folder / "env"], check=True)
                job = [python, "-I", __file__, "job"]
                subprocess.run(job, check=True, cwd=folder, env=os.environ | home)
                subprocess.run(["chmod", "-R", "u+w", folder / "env"], check=True)
                subprocess.run([*pip, "uninstall", "-y", "napari-fuzzy"], check=True)


def job() -> None:
    import napari
    import numpy as np
    import qtpy
    from qtpy.QtTest import QTest

    import napari_fuzzy

    package = Path(napari_fuzzy.__file__).parent
    assert not package.is_relative_to(ROOT) and not os.access(package, os.W_OK)
    viewer = napari.Viewer()
    truth = viewer.open_sample("napari-fuzzy", "brain")[0].data
    (ours,) = (a.menu() for a in viewer.window.plugins_menu.actions() if "Fuzzy" in a.text())
    next(
        a for a in ours.actions() if a.text().startswith(f"{napari_fuzzy.BrainTissue.title} (")
    ).trigger()
    (dock,) = viewer.window.dock_widgets.values()
    dock.run_button.click()
    while dock.busy:
        QTest.qWait(50)
    right = np.mean((viewer.layers["brain_tissue labels"].data == truth)[truth > 0])
    assert right > 0.8 and list(Path(os.environ["XDG_CACHE_HOME"]).rglob("*.nbi"))
    print(f"{right:.1%} of the sample brain is labelled right, under {qtpy.API_NAME}.")
    viewer.close()


job() if sys.argv[1:] == ["job"] else main()

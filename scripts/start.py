"""Install napari-fuzzy in `.venv` and open the viewer. Arguments go to `napari-fuzzy`."""

import subprocess
import sys

from environment import PYTHON, set_up

set_up("all")
sys.exit(subprocess.call([PYTHON, "-m", "napari_fuzzy", *sys.argv[1:]]))

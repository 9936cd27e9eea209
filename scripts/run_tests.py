"""Install napari-fuzzy in `.venv` and run its tests. Arguments go to pytest."""

import subprocess
import sys

from environment import PYTHON, ROOT, is_headless, set_up

set_up("test", virtual_display=is_headless())
display = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24"] * is_headless()
sys.exit(subprocess.call([*display, PYTHON, "-m", "pytest", *sys.argv[1:]], cwd=ROOT))

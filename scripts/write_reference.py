"""Write docs/parameters.md from the methods' declarations. A test checks that it is current."""

from pathlib import Path

from napari_fuzzy import METHODS

PAGE = Path(__file__).parents[1] / "docs" / "parameters.md"
HEADING = """\
# Parameters

<!-- Written by scripts/write_reference.py. -->

In Python these are keyword arguments, as in `SIFCM(classes=4)`. In the command, `max_iterations`
is `--max-iterations`, and a switch is turned off with `--no-`.
"""


def text():
    lines = [HEADING, "| Method | Class | Use | Parameters and defaults |", "|---|---|---|---|"]
    meanings = {}
    for name, kind in METHODS.items():
        declared = kind.parameters()
        defaults = ", ".join(f"`{key}={d.default!r}`" for key, d in declared.items())
        lines.append(f"| `{name}` | `{kind.__name__}` | {kind.summary} | {defaults} |")
        for key, d in declared.items():
            allowed = (
                "{:g} to {:g}".format(*d.limits) if d.limits else ", ".join(map(str, d.choices))
            )
            meanings.setdefault((key, d.label, allowed, d.help), []).append(name)
    lines += ["", "| Parameter | In the dock | Values | Meaning |", "|---|---|---|---|"]
    for (key, label, allowed, help), names in sorted(meanings.items()):
        several = sum(other[0] == key for other in meanings) > 1 and len(names) < 9
        where = f" ({', '.join(names)})" * several
        lines.append(f"| `{key}`{where} | {label} | {allowed or 'on, off'} | {help} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")

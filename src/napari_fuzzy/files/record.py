"""The small JSON file beside each result, from which the run can be repeated."""

import json
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..method import Method
from ..registry import METHODS

FORMAT, FORMAT_VERSION = "napari-fuzzy record", 1


@dataclass(frozen=True, kw_only=True)
class Record:
    method: Method
    slices: bool = False  # whether slices along the first spatial axis were kept apart
    channels: bool = False  # whether the first axis held channels
    spacing: list[float] | None = None  # where it was given rather than read from the file
    files: dict[str, str] = field(default_factory=dict)  # role to name, in the record's folder
    classes: list[dict[str, Any]] = field(default_factory=list)
    measurements: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)
    contrasts: int = 0  # further scans that were used as channels
    inputs: str = ""  # a digest of the input files, by which a batch resumes

    def settings(self) -> "Record":
        """Without what the run found or saved."""
        return replace(self, files={}, classes=[], measurements={}, notes=[], concerns=[])

    def write(self, path: Path) -> None:
        heading = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "product_version": version("napari-fuzzy"),
            "method": self.method.name,
        }
        body = asdict(self)
        body = heading | {"parameters": body.pop("method")} | body
        path.write_text(json.dumps(body, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            body = json.loads(path.read_bytes())
            if body["format"] != FORMAT:
                raise InputError(f"{path.name} is not a napari-fuzzy record.")
            if body["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path.name} comes from a newer napari-fuzzy. Upgrade to open it."
                )
            body["method"] = METHODS[body["method"]](**body["parameters"])
            return cls(**{name: body[name] for name in cls.__dataclass_fields__ if name in body})
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read {path.name}: {error.strerror}.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path.name} is not a napari-fuzzy record: {error}") from None

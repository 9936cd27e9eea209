"""What a method is: a frozen dataclass whose parameters are declared once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from .errors import InputError

if TYPE_CHECKING:
    from .measures.volumes import Scale
    from .progress import Progress
    from .result import Result
    from .volume import Volume

Value = TypeVar("Value", bool, int, float, str)


@dataclass(frozen=True)
class Parameter:
    """Read by the dock, the command, the saved record and the reference page.

    The default's type is the parameter's type.
    """

    default: Any
    label: str
    help: str
    limits: tuple[float, float] | None = None
    choices: tuple[Any, ...] = ()
    main: bool = False  # shown in the dock without unfolding

    def checked(self, name: str, value: Any) -> Any:
        kind = type(self.default)
        accepted = {int: Integral, float: Real}.get(kind, kind)
        if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
            raise InputError(f"{name} must be of type {kind.__name__}, not {value!r}.")
        if self.choices and value not in self.choices:
            choices = ", ".join(map(str, self.choices))
            raise InputError(f"{name} must be one of {choices}, not {value!r}.")
        if self.limits and not self.limits[0] <= kind(value) <= self.limits[1]:
            low, high = self.limits
            raise InputError(f"{name} must be between {low:g} and {high:g}, not {value}.")
        return kind(value)


def parameter(
    default: Value,
    label: str,
    help: str,
    *,
    limits: tuple[float, float] | None = None,
    choices: tuple[Value, ...] = (),
    main: bool = False,
) -> Value:
    """Declare a field of a method."""
    declaration = Parameter(default, label, help, limits, choices, main)
    return field(default=default, metadata={"parameter": declaration})


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    name: ClassVar[str]  # its key in METHODS
    title: ClassVar[str]  # its name in menus
    summary: ClassVar[str]  # one sentence on when to use it
    seeded: ClassVar[bool] = False
    anatomical: ClassVar[bool] = False  # it reads the orientation, and aligns further contrasts

    def __post_init__(self) -> None:
        for name, declaration in self.parameters().items():
            object.__setattr__(self, name, declaration.checked(name, getattr(self, name)))

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return {f.name: f.metadata["parameter"] for f in fields(cls) if f.init}

    @abstractmethod
    def bytes_per_voxel(self, channels: int) -> float:
        """Peak memory of a run, result included, so that too large an image is refused early."""

    def works_in_blocks(self) -> bool:
        """Whether it can take a volume that is larger than memory."""
        return False

    def measurements(self, result: Result, scale: Scale) -> dict[str, float]:
        """What the dock and the record report besides the classes' sizes."""
        return {}

    @abstractmethod
    def run(self, volume: Volume, progress: Progress) -> Result:
        """Segment a checked volume, giving arrays on its (z, y, x) grid. Users call `segment`."""

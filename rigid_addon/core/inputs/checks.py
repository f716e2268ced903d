"""Checks of arguments. Each returns the value in a plain form, or raises a ValueError that names the argument."""

import math
import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Vector = Sequence[float] | Floats

ORIGIN = (0.0, 0.0, 0.0)
UNTURNED = (1.0, 0.0, 0.0, 0.0)


def label(thing: str, name: str) -> str:
    """How a message refers to a body, joint or field."""
    return f'{thing} "{name}"' if name else thing


@contextmanager
def naming(thing: str, name: str) -> Iterator[None]:
    """Makes the checks within say whose argument is wrong."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{label(thing, name)}: {error}") from None


def number(argument: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        if low <= value <= high and math.isfinite(value):
            return float(value)
    except (TypeError, ValueError):
        pass
    bounds = f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}" if low > -math.inf else ""
    raise ValueError(f"{argument} must be a finite number{bounds}, not {value!r}")


def positive(argument: str, value: Any) -> float:
    if number(argument, value) <= 0:
        raise ValueError(f"{argument} must be greater than 0, not {value!r}")
    return float(value)


def bound(argument: str, value: Any, low: float = 0.0) -> float:
    """A number, or infinity for no bound."""
    return math.inf if isinstance(value, float) and value == math.inf else number(argument, value, low)


def whole_number(argument: str, value: Any, low: int, high: int) -> int:
    try:
        if low <= operator.index(value) <= high:
            return int(value)
    except TypeError:
        pass
    raise ValueError(f"{argument} must be a whole number from {low:,} to {high:,}, not {value!r}")


def interval(argument: str, value: Any) -> tuple[float, float]:
    """A low and a high end, either of which may be open (infinite)."""
    try:
        low, high = map(float, value)
        if low <= high and low < math.inf and high > -math.inf:
            return low, high
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{argument} must be two numbers, the lower first, not {value!r}")


def choice(argument: str, value: Any, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{argument} must be one of {', '.join(options)}, not {value!r}")
    return value


def instance(argument: str, value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{argument} must be a {kind.__name__}, not {type(value).__name__}")


def vector(argument: str, value: Any) -> tuple[float, float, float]:
    if value is ORIGIN:
        return ORIGIN
    try:
        x, y, z = value.tolist() if isinstance(value, np.ndarray) else value
        if math.isfinite(x + y + z):
            return float(x), float(y), float(z)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{argument} must be three finite numbers, not {value!r}")


def quaternion(argument: str, value: Any) -> tuple[float, float, float, float]:
    """Any quaternion but zero, normalised."""
    try:
        w, x, y, z = value.tolist() if isinstance(value, np.ndarray) else value
        length = math.hypot(w, x, y, z)
        if 0 < length < math.inf:
            return float(w) / length, float(x) / length, float(y) / length, float(z) / length
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{argument} must be a quaternion (w, x, y, z), finite and not zero, not {value!r}")


def array(argument: str, value: Any, allows_nan: bool = False) -> Floats:
    try:
        numbers = np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{argument} must be an array of numbers") from None
    if not (np.isfinite(numbers) | (allows_nan & np.isnan(numbers))).all():
        raise ValueError(f"{argument} must be finite")
    return numbers


def store(frozen: object, **checked: Any) -> None:
    """Puts checked values into a frozen dataclass, from its __post_init__."""
    vars(frozen).update(checked)

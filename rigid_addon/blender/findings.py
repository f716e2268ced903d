"""What Koma tells the user: a refusal that stops the work, or findings that come with its result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bpy.types import ID, Scene

NAMES_SHOWN = 3


class SceneError(ValueError):
    """The scene cannot be simulated as it is. The message names the object and the cause."""


class Finding(NamedTuple):
    kind: str  # one of settings.world.FINDINGS
    text: str
    objects: tuple[str, ...] = ()  # names


class Refusal(SceneError):
    """It is the fault of some objects, without which the rest might be simulated."""

    def __init__(self, causes: Mapping[Any, str]) -> None:
        self.causes: dict[ID, str] = dict(causes)
        (first, cause), *others = causes.items()
        more = listed([f'"{other.name}"' for other, _ in others])
        super().__init__(f'"{first.name}" {cause}' + f". Also refused: {more}" * bool(others))


class Refusals:
    """Gathers the refusals raised in its `with` blocks, so that one pass over a scene finds them all."""

    def __init__(self) -> None:
        self._causes: dict[ID, str] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, Refusal):
            self._causes.update(error.causes)
        return isinstance(error, Refusal)

    def raise_any(self) -> None:
        if self._causes:
            raise Refusal(self._causes)


def refusal(culprit: ID, cause: str) -> Refusal:
    return Refusal({culprit: cause})


def finding(kind: str, what: str, names: Iterable[str]) -> list[Finding]:
    """One finding about all these objects, or none if there are none."""
    unique = tuple(dict.fromkeys(names))
    quoted = [f'"{name}"' for name in unique]
    return [Finding(kind, f"{what}: {listed(quoted)}", unique)] if unique else []


def listed(items: Sequence[str]) -> str:
    shown = ", ".join(items[:NAMES_SHOWN])
    return shown if len(items) <= NAMES_SHOWN else f"{shown} and {len(items) - NAMES_SHOWN:,} more"


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def publish(
    scene: Scene, summary: str, findings: Iterable[Finding] = (), seconds: float = 0.0, fingerprint: str = ""
) -> None:
    """Replaces the report that the panel shows."""
    report = scene.koma.report
    report.summary, report.seconds, report.fingerprint = summary, seconds, fingerprint
    report.findings.clear()
    report.broken_joints.clear()
    report.frame_count = report.whole_frames = 0
    for kind, text, names in findings:
        entry = report.findings.add()
        entry.kind, entry.text = kind, text
        for name in names:
            entry.objects.add().name = name

"""What Koma tells the user: a refusal that stops the work, or findings that come with its result."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bpy.types import ID, Scene

NAMES_SHOWN = 3


class SceneError(ValueError):
    """The scene cannot be simulated as it is. The message names the object and the cause."""


class Finding(NamedTuple):
    kind: str  # one of settings.world.FINDINGS
    text: str
    objects: tuple[str, ...] = ()  # names


def refusal(culprit: ID, cause: str) -> SceneError:
    return SceneError(f'"{culprit.name}" {cause}')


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

"""Timeline markers on a bake's blows. A marker is Koma's for as long as it has the frame and name that it was given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Scene, TimelineMarker

from .findings import SceneError, counted

ONE_BLOW = 0.02  # s: the ear takes a pair's impacts for one sound if they are as close as this
MOST_BLOWS = 1_000  # that a bake stores
MOST_IMPACTS = 200_000  # that are gathered into blows, strongest first, so that it takes no longer than a slice or two
NAME_BYTES = 29  # for each body, of the 63 that a marker's name holds


class Blow(NamedTuple):
    frame: int
    impulse: float  # N s
    name: str


def strongest_blows(
    impacts: np.ndarray, names: Sequence[str] | np.ndarray, times: np.ndarray, first: int
) -> list[Blow]:
    """From a motion's impacts, names and times, and the scene's first frame."""
    if not len(impacts):
        return []
    if len(impacts) > MOST_IMPACTS:
        impacts = impacts[np.sort(np.argpartition(impacts["impulse"], -MOST_IMPACTS)[-MOST_IMPACTS:])]
    pairs = impacts["body_a"].astype(np.int64) * len(names) + impacts["body_b"]
    order = pairs.argsort(kind="stable")  # and by time, as they were
    pairs, time = pairs[order], impacts["time"][order]
    # A rattle is a run of impacts with no pause. It is cut into blows from its beginning.
    begins_run = np.append(True, (np.diff(pairs) != 0) | (np.diff(time) > ONE_BLOW))
    ordinals = (time - time[begins_run][begins_run.cumsum() - 1]) // ONE_BLOW
    begins = np.flatnonzero(begins_run | np.append(True, np.diff(ordinals) != 0))
    impulses = np.add.reduceat(impacts["impulse"][order], begins)
    chosen = np.argsort(-impulses, kind="stable")[:MOST_BLOWS]
    blows = impacts[order[begins[chosen]]]
    frames = first + np.rint(np.interp(blows["time"], times, np.arange(len(times)))).astype(int)
    labels = [f"{_short(names[a])} × {_short(names[b])}" for a, b in zip(blows["body_a"], blows["body_b"])]
    return list(map(Blow, frames.tolist(), impulses[chosen].tolist(), labels))


def strongest(blows: list[Blow]) -> list[Blow]:
    return sorted(blows, key=lambda blow: -blow.impulse)[:MOST_BLOWS]


def _short(name: str) -> str:
    return name.encode()[:NAME_BYTES].decode(errors="ignore")


def store(scene: Scene, blows: list[Blow] | None) -> None:
    """None is for no bake, or one that has not logged its impacts."""
    report = scene.koma.report
    report.has_logged_blows = blows is not None
    report.blows.clear()
    for blow in blows or ():
        stored = report.blows.add()
        stored.frame, stored.impulse, stored.name = blow


def mark(scene: Scene, threshold: float, limit: int) -> str:
    """Replaces Koma's markers with those of the strongest blows above the threshold (N s). Returns a summary."""
    blows, markers = scene.koma.report.blows, scene.timeline_markers
    if not scene.koma.report.has_logged_blows:
        raise SceneError("There is no bake that has logged its impacts: press Bake")
    above = [(blow.frame, blow.name) for blow in blows if blow.impulse > threshold]
    wanted = list(dict.fromkeys(above))
    for marker in [marker for marker in markers if _is_komas(marker)]:
        markers.remove(marker)
    adopted = {marker.koma_made for marker in markers}  # these blows have a marker, which the user has changed
    for frame, name in sorted(wanted[:limit]):
        if _stamp(frame, name) not in adopted:
            marker = markers.new(name, frame=frame)
            marker.koma_made, marker.select = _stamp(frame, name), False
    summary = f"Marked {counted(len(wanted[:limit]), 'impact', 'impacts')}"
    if len(wanted) > limit or len(above) == MOST_BLOWS:
        return f"{summary}, the strongest of those above the threshold"
    return summary if wanted or not blows else f"{summary}: the strongest is {blows[0].impulse:.2g} N s"


def _stamp(frame: int, name: str) -> str:
    return f"{frame} {name}"


def _is_komas(marker: TimelineMarker) -> bool:
    return marker.koma_made == _stamp(marker.frame, marker.name) and marker.camera is None

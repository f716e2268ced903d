"""`blender -b shot.blend --command koma bake --output baked.blend`"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import bpy
from bpy.types import Scene

from . import foreign_numba
from .failures import explain
from .findings import SceneError
from .jobs import Progress, finish

UNFINISHED = {"ok": False, "error": "The bake has not finished: it is still running, or Blender was killed or crashed"}

_handles: list[Any] = []


class WrongArguments(SystemExit):
    def __init__(self, message: str) -> None:
        super().__init__(2)
        self.message = message


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print(f"{self.format_usage()}{self.prog}: error: {message}", file=sys.stderr)
        raise WrongArguments(message)


def file_to_write(suffix: str) -> Callable[[str], Path]:
    """An argument type. A slip is found before the bake, and the suffix keeps one output from replacing another."""

    def parse(text: str) -> Path:
        path = Path(text).absolute()
        if path.suffix != suffix or path.is_dir():
            raise argparse.ArgumentTypeError(f"{text} is not the name of a {suffix} file")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise argparse.ArgumentTypeError(f"{path.parent} is not a folder that can be written to")
        return path

    return parse


def parser() -> argparse.ArgumentParser:
    koma = Parser("blender -b FILE.blend --command koma", description="Koma's rigid-body simulator.")
    about = "Bake a scene to keyframes, and save the result."
    bake = koma.add_subparsers(dest="command", required=True).add_parser(
        "bake", help=about, description=about, epilog="Exit status: 0 done, 1 failed, 2 wrong arguments."
    )
    add = bake.add_argument
    add("--output", required=True, type=file_to_write(".blend"), metavar="FILE.blend", help="where to save")
    add("--scene", metavar="NAME", help="the scene to bake (default: the file's current one)")
    add("--frame-start", type=int, metavar="FRAME", help="the frame that shows the starting pose")
    add("--frame-end", type=int, metavar="FRAME", help="the last frame")
    add("--step-size", type=float, metavar="SECONDS", help="the longest step")
    add("--report", type=file_to_write(".json"), metavar="FILE.json", help="write the findings, or the error")
    add("--arrays", type=file_to_write(".npz"), metavar="FILE.npz", help="write the motion and impacts as arrays")
    return koma


def execute(arguments: list[str]) -> int:
    options = parse(arguments)
    try:
        write_report(options.report, UNFINISHED)  # nothing can be written once the process is killed or crashes
        write_report(options.report, {"ok": True} | bake(options))
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
        message = explain(error)
    else:
        return 0
    # Only out here has the exception let go of the memory that the bake held.
    print(f"Koma: {message}", file=sys.stderr)
    report_failure(options.report, message)
    return 1


def parse(arguments: list[str]) -> argparse.Namespace:
    """Wrong arguments are a failure too, for a report that is named rightly."""
    try:
        return parser().parse_args(arguments)
    except WrongArguments as error:
        report_only = argparse.ArgumentParser(add_help=False, exit_on_error=False)
        report_only.add_argument("--report", type=file_to_write(".json"))
        with suppress(argparse.ArgumentError):
            report_failure(report_only.parse_known_args(arguments)[0].report, error.message)
        raise


def report_failure(path: Path | None, message: str) -> None:
    try:
        write_report(path, {"ok": False, "error": message})
    except OSError as error:
        print(f"Koma: the report could not be written: {error}", file=sys.stderr)


def write_report(path: Path | None, report: dict[str, Any]) -> None:
    if path is None:
        return
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / "report.json"
            draft.write_text(json.dumps(report, indent=2) + "\n")
            draft.replace(path)
    except OSError:
        path.unlink(missing_ok=True)  # on a full disk, no report is better than the last run's
        raise


def bake(options: argparse.Namespace) -> dict[str, Any]:
    foreign_numba.check()
    from ..core import World
    from . import baking

    if not bpy.data.is_saved:  # when Blender cannot read a file, it goes on with its startup scene
        raise SceneError("No file is open: name a .blend that Blender can read, before --command")
    if options.step_size is not None:
        World(step_size=options.step_size)  # refuses one out of range
    scene = chosen_scene(options.scene)
    set_frames(scene, options.frame_start, options.frame_end)
    result = finish(baking.bake(scene, options.step_size), progress_printer())
    if options.arrays:
        result.motion.save(options.arrays)
    # Blender writes beside the file and then renames, so it appears whole or not at all.
    bpy.ops.wm.save_as_mainfile(filepath=str(options.output), copy=True)
    print(result.summary, *(finding.text for finding in result.findings), sep="\n")
    return {
        "output": str(options.output),
        "scene": scene.name,
        "frame_start": scene.frame_start,
        "frame_end": scene.frame_end,
        "step_size": scene.koma.step_size,
        "bodies": result.names,
        "seconds": result.seconds,
        "timings": result.timings,
        "findings": [finding._asdict() for finding in result.findings],
        "breaks": [
            {
                "object": result.names[body],
                "frame": scene.frame_start + frame,
                "point": point.tolist(),
                "pieces": pieces,
            }
            for body, frame, point, pieces in result.motion.breaks[["body", "frame", "point", "pieces"]].tolist()
        ],
        "unconverged": [
            {"object": result.names[body], "frame": scene.frame_start + frame}
            for body, frame in result.motion.unconverged.tolist()
        ],
    }


def chosen_scene(name: str | None) -> Scene:
    if name is not None and name not in bpy.data.scenes:
        raise SceneError(f'The file has no scene "{name}", only {", ".join(bpy.data.scenes.keys())}')
    return bpy.context.scene if name is None else bpy.data.scenes[name]


def set_frames(scene: Scene, start: int | None, end: int | None) -> None:
    start = scene.frame_start if start is None else start
    end = scene.frame_end if end is None else end
    limits = scene.bl_rna.properties["frame_end"]
    if not limits.hard_min <= start < end <= limits.hard_max:  # or Blender would change them without a word
        raise SceneError(
            f"The frame range {start} to {end} must run forwards, within {limits.hard_min} to {limits.hard_max:,}"
        )
    scene.frame_start, scene.frame_end = start, end


def progress_printer() -> Callable[[Progress], None]:
    """A line for each tenth of a stage, which suits a log as well as a terminal."""
    printed = set()

    def show(progress: Progress) -> None:
        line = f"{progress.stage}: {int(progress.share * 10) * 10}%"
        if line not in printed:
            printed.add(line)
            print(line, file=sys.stderr, flush=True)

    return show


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("koma", execute))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())

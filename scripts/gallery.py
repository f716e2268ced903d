"""Bakes and renders every example, and draws the figure of Koma beside Blender's solver and the exact answer.

uv run --python 3.13 --group gallery scripts/gallery.py [PICTURE ...]
"""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import bpy
import numpy as np
from comparison import blender
from comparison.cases import CASES
from matplotlib.figure import Figure
from PIL import Image

from rigid_addon.blender import examples

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
# The seconds at which each example is shown.
MOMENTS = {
    "wavy_surface": (0.2, 0.75, 8),
    "leaning_planks": (0, 0.9, 4),
    "dominoes": (0.5, 1.5, 4.5),
    "spinning_top": (0, 0.8, 5.5),
    "chain_of_rings": (0, 0.45, 0.8),
    "cup_of_dice": (0.1, 1.67, 4),
    "t_handle": (0, 1, 2),
    "newtons_cradle": (0, 0.4, 5.9),
    "wrecking_ball": (0.6, 1.6, 5),
    "motor_cart": (0.5, 2.6, 5),
    "marble_run": (0.63, 1.2, 6),
    "rattleback": (0, 5, 12),
    "tippe_top": (0, 1.6, 4),
    "jar_of_sweets": (1, 3.5, 7),
    "logo": (0, 0.9, 4),
    "window": (0.17, 0.33, 2),
    "stone_wall": (0.12, 0.3, 2),
    "dropped_vase": (0.46, 0.58, 2),
}
# Case -> its title, what it measures, and the factor from SI.
PLOTS = {
    "top": ("A top precesses", "lean towards x (°)", np.degrees(1)),
    "flip": ("A spinning box flips", "middle axis to angular momentum (°)", np.degrees(1)),
    "bounce": ("A ball bounces", "height (m)", 1),
}


def render(scene: bpy.types.Scene, times: Iterable[float], size: tuple[int, int]) -> list[Image.Image]:
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.cycles.samples, scene.cycles.max_bounces = 12, 3
    scene.render.resolution_x, scene.render.resolution_y = size
    pictures = []
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder) / "frame.png")
        for time in times:
            scene.frame_set(scene.frame_start + round(time * scene.render.fps))
            bpy.ops.render.render(write_still=True)
            pictures.append(Image.open(scene.render.filepath).convert("RGB"))
    return pictures


def strip(example: str) -> None:
    scene = examples.bake_in_new_file(example.upper())
    print(scene.koma.report.summary, *(finding.text for finding in scene.koma.report.findings), sep="\n")
    pictures = render(scene, MOMENTS[example], (420, 280))
    gap = np.full((280, 4, 3), 255, np.uint8)
    row = np.hstack([part for picture in pictures for part in (gap, np.asarray(picture))][1:])
    Image.fromarray(row).save(IMAGES / f"{example}.jpg", quality=88)


def animation() -> None:
    first, *rest = render(examples.bake_in_new_file("WRECKING_BALL"), np.arange(6, 42) / 12, (480, 320))
    first.save(IMAGES / "animation.webp", save_all=True, append_images=rest, duration=83, loop=0, quality=75)


def comparison() -> None:
    figure = Figure(figsize=(12, 3.5), layout="constrained")
    for axes, (name, (title, label, factor)) in zip(figure.subplots(1, len(PLOTS)), PLOTS.items()):
        case = CASES[name]()
        times = case.setup.times
        axes.plot(times, factor * case.exact, color="0.8", linewidth=6, label="Exact")
        axes.plot(times, factor * case.measure(blender.koma_bake(case.setup)), color="#0b57a4", label="Koma")
        axes.plot(times, factor * case.measure(blender.built_in(case.setup)), "--", color="#d9620f", label="Blender")
        axes.set(title=title, xlabel="time (s)", ylabel=label)
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(IMAGES / "comparison.png", dpi=100)


def main() -> None:
    others = {"animation": animation, "comparison": comparison}
    choices = [*MOMENTS, *others]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pictures", nargs="*", metavar="PICTURE", help=f"any of {', '.join(choices)} (default: all)")
    chosen = parser.parse_args().pictures or choices
    if unknown := set(chosen) - set(choices):
        parser.error(f"no such picture: {', '.join(sorted(unknown))}")
    IMAGES.mkdir(parents=True, exist_ok=True)
    for name in chosen:
        if name in others:
            others[name]()
        else:
            strip(name)


if __name__ == "__main__":
    main()

"""Times the bake and the playback of many instances in Blender, and prints Markdown.

    uv run --python 3.13 scripts/instances.py [COUNT ...] [--frames 100] [--layers 10]

Cubes of 10 cm, in random turns and sizes, fall on a floor in layers. More of them cover more floor. Each count has a
process of its own, in which a small bake comes first and pays for loading. A machine's speed drifts, so the first count
is baked before and after each of the others, which is set against the mean of those two.
"""

import argparse
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter
from typing import Any

import numpy as np
from comparison import report

SIDE, SPACING = 0.1, 0.2  # m


def falling_instances(count: int, frames: int, layers: int) -> Any:
    import bpy

    from rigid_addon import solids
    from rigid_addon.blender.examples.stage import IVORY, Stage

    bpy.ops.wm.read_homefile(use_empty=True)
    stage, random, across = Stage(bpy.context.scene), np.random.default_rng(0), int(np.ceil(np.sqrt(count / layers)))
    stage.scene.frame_end = frames
    stage.floor(across * SPACING / 20)
    cells = np.column_stack(np.unravel_index(np.arange(count), (across, across, layers)))
    places = SPACING * (cells - (across / 2, across / 2, -1))
    cube = stage.mesh("Cube", solids.cube(SIDE), IVORY)
    stage.scatter("Cubes", cube, places, random.uniform(0, 360, (count, 3)), random.uniform(0.8, 1.1, count))
    return stage.scene


def measure(count: int, frames: int, layers: int) -> list[float]:
    """Seconds to bake, of which in the core, the peak of memory in MB, and frames a second."""
    import rigid_addon
    from rigid_addon.blender import baking
    from rigid_addon.blender.jobs import finish

    rigid_addon.register()
    try:
        finish(baking.bake(falling_instances(100, 10, layers)))
        scene = falling_instances(count, frames, layers)
        bake = finish(baking.bake(scene))
        began = perf_counter()
        for frame in range(1, frames + 1):
            scene.frame_set(frame)
        rate = frames / (perf_counter() - began)
    finally:
        rigid_addon.unregister()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return [bake.seconds, sum(bake.timings[stage] for stage in ("pairs", "contacts", "solve")), peak, rate]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 20_000, 100_000], metavar="COUNT")
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--layers", type=int, default=10)
    options = parser.parse_args()
    first, *others = options.counts
    counts = [first, *(count for other in others for count in (other, first))]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as processes:
        runs = np.array([processes.submit(measure, count, options.frames, options.layers).result() for count in counts])
    ratios = [1, *(2 * runs[1::2, 0] / (runs[:-1:2, 0] + runs[2::2, 0]))]
    rows = [
        [f"{count:,}", f"{seconds:.1f}", f"{ratio:.1f}", f"{core:.1f}", f"{peak:,.0f}", f"{rate:.0f}"]
        for count, ratio, (seconds, core, peak, rate) in zip(options.counts, ratios, [runs[::2].mean(0), *runs[1::2]])
    ]
    print(report.machine(["bpy"]))
    headings = ["Instances", "Bake, s", "Over the first", "In the step, s", "Peak memory, MB", "Frames a second"]
    print(report.table(headings, rows))


if __name__ == "__main__":
    main()

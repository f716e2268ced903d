"""Times Koma beside Blender's solver, Rapier and Jolt on the same scenes, and prints Markdown.

    uv run --python 3.13 --group benchmark scripts/benchmark.py [LOAD ...] [--engines ...] [--scale 0.1]

Each measurement has a process of its own, and follows a small run that pays for loading and compiling.
Blender's solver takes minutes on each load, and is left out of pile_10k.
"""

import argparse
import multiprocessing
import os
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from importlib import import_module
from time import perf_counter
from typing import Any

import numpy as np
from comparison import report
from comparison.loads import LOADS, pile
from comparison.scenes import Unsupported

# The heading, the module in `comparison`, its function, and the package behind it.
ENGINES = {
    "core": ("Koma's core", "libraries", "koma_core", "numba"),
    "alone": ("Koma's core on one thread", "libraries", "koma_alone", "numba"),
    "bake": ("Koma's whole bake", "blender", "koma_bake", "bpy"),
    "blender": ("Blender's solver", "blender", "built_in", "bpy"),
    "rapier": ("Rapier", "libraries", "rapier", "rapier3d"),
    "jolt": ("Jolt", "libraries", "jolt", "culverin"),
}
# How many times as fast the first is as the fastest of the others.
RATIOS = {"Core against the faster peer": ("core", ("rapier", "jolt")), "Bake against Blender": ("bake", ("blender",))}
LIVE_BODIES, LIVE_FPS = 200, 30


@dataclass
class Measurement:
    seconds: float
    stages: dict[str, float]
    penetration: float  # m
    megabytes: float  # the process's peak


Results = dict[str, dict[str, Measurement]]  # by load, then by engine


def measure(name: str, scale: float, engine: str, repeats: int) -> Measurement:
    _, module, function, _ = ENGINES[engine]
    simulate = getattr(import_module(f"comparison.{module}"), function)
    simulate(replace(pile(0.01).setup, seconds=1))
    load = LOADS[name](scale)
    run = min((simulate(load.setup) for _ in range(repeats)), key=lambda run: run.seconds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Measurement(run.seconds, run.stages, load.penetration(run), peak)


def live_shares(scale: float) -> np.ndarray:
    """The share of each frame that live mode's own work takes while rocks fall and a hand stirs them."""
    import bpy
    from comparison import blender

    from rigid_addon.blender.hand import Hand, Pointer
    from rigid_addon.blender.live import perform

    blender.set_up_koma(replace(pile(scale * LIVE_BODIES / 1000).setup, fps=LIVE_FPS))
    hand, frame, shares, down = Hand(), 0, [], (0, 0, -1)
    job = perform(bpy.context.scene, hand, record=False, clock=lambda: frame / LIVE_FPS)
    while not hand.is_playing:
        next(job)
    for frame in range(1, 10 * LIVE_FPS):
        gesture = hand.press if frame % (2 * LIVE_FPS) == 0 else hand.move
        gesture(Pointer((np.cos(frame / 10), np.sin(frame / 10), 20), down, down))
        start = perf_counter()
        next(job)
        shares.append((perf_counter() - start) * LIVE_FPS)
        bpy.context.view_layer.update()  # Blender's own part, like drawing
    job.close()
    return np.array(shares)


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def by_engine(results: Results, engines: list[str], value: Callable[[Measurement], float]) -> str:
    rows = [
        [name, *(report.figure(value(found[engine])) if engine in found else "" for engine in engines)]
        for name, found in results.items()
    ]
    return report.table(["Load", *(ENGINES[engine][0] for engine in engines)], rows)


def ratios(results: Results) -> str:
    def ratio(found: dict[str, Measurement], ours: str, others: tuple[str, ...]) -> str:
        rivals = [found[engine].seconds for engine in others if engine in found]
        return report.figure(min(rivals) / found[ours].seconds) if rivals and ours in found else ""

    rows = [[name, *(ratio(found, *pair) for pair in RATIOS.values())] for name, found in results.items()]
    return report.table(["Load", *RATIOS], rows)


def serial_shares(results: Results) -> str:
    """Karp and Flatt's measure: the s for which one thread's time, times s + (1 − s)/n, is that of n threads."""
    threads, rows = os.cpu_count() or 1, []
    for name, found in results.items():
        gain = found["alone"].seconds / found["core"].seconds
        rows.append([name, report.figure(gain), f"{(threads / gain - 1) / max(threads - 1, 1):.0%}"])
    return report.table(["Load", f"Gain from {threads} threads", "Serial share"], rows)


def stages(results: Results, engine: str) -> str:
    timings = {name: found[engine].stages for name, found in results.items()}
    names = list(dict.fromkeys(stage for each in timings.values() for stage in each))
    rows = [[name, *(f"{each.get(stage, 0):.2f}" for stage in names)] for name, each in timings.items()]
    return report.table(["Load", *names], rows)


def print_results(results: Results, engines: list[str]) -> None:
    print(*(f"- {name}: {LOADS[name].__doc__}" for name in results), "", sep="\n")
    sections = {
        "Seconds for 10 s of motion": by_engine(results, engines, lambda found: found.seconds),
        "How many times as fast Koma is": ratios(results),
        "Deepest vertex under the ground at the end, mm": by_engine(results, engines, lambda m: 1000 * m.penetration),
        "Peak memory of the process, MB": by_engine(results, engines, lambda found: found.megabytes),
    }
    if {"core", "alone"} <= set(engines):
        sections["Threads"] = serial_shares(results)
    for engine in "core", "bake":
        if engine in engines:
            sections[f"{ENGINES[engine][0]}, seconds by stage"] = stages(results, engine)
    for heading, table in sections.items():
        print(f"### {heading}\n\n{table}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    choices = [*LOADS, "live"]
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=f"any of {', '.join(choices)} (default: all)")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of bodies")
    parser.add_argument("--repeats", type=int, default=1, help="take the fastest of this many runs")
    options = parser.parse_args()
    if unknown := set(options.loads) - set(choices):
        parser.error(f"no such load: {', '.join(sorted(unknown))}")
    chosen = options.loads or choices

    results: Results = {name: {} for name in chosen if name in LOADS}
    for name, found in results.items():
        for engine in options.engines:
            if (name, engine) != ("pile_10k", "blender"):
                try:
                    found[engine] = in_new_process(measure, name, options.scale, engine, options.repeats)
                except Unsupported:
                    continue
                print(f"{name}, {engine}: {found[engine].seconds:.2f} s", file=sys.stderr)

    print(report.machine(dict.fromkeys(ENGINES[engine][3] for engine in options.engines)))
    if options.scale != 1:
        print(f"Every load has {options.scale:g} times the stated number of bodies.\n")
    if results:
        print_results(results, options.engines)
    if "live" in chosen:
        median, high, worst = np.percentile(in_new_process(live_shares, options.scale), (50, 95, 100))
        print(f"### Live mode: Koma's share of a frame, with {LIVE_BODIES} rocks at {LIVE_FPS} frames a second\n")
        print(report.table(["Median", "95th percentile", "Worst"], [[f"{x:.0%}" for x in (median, high, worst)]]))


if __name__ == "__main__":
    main()

"""Prints, as Markdown, how far Koma and Blender's own solver land from the answers of mechanics.

    uv run --python 3.13 --group benchmark scripts/accuracy.py [CASE ...]

It exits with 1 if Koma misses a tolerance.
"""

import argparse
import sys
from functools import partial

from comparison import blender, report
from comparison.cases import CASES

ENGINES = {
    "koma": ("Koma", blender.koma_bake),
    "blender": ("Blender", blender.built_in),
    "tuned": ("Blender, tuned", partial(blender.built_in, tuned=True)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")

    rows, passes = [], dict.fromkeys(options.engines, 0)
    for name in options.cases or CASES:
        case = CASES[name]()
        row = [CASES[name].__doc__, f"{case.tolerance:g} {case.unit}"]
        for engine in passes:
            error = case.error(ENGINES[engine][1](case.setup))
            passes[engine] += error <= case.tolerance
            row.append(f"**{report.figure(error)}**" if error <= case.tolerance else report.figure(error))
            print(f"{name}, {engine}: {error:.3g} {case.unit}", file=sys.stderr)
        rows.append(row)

    header = ["Experiment", "Tolerance", *(ENGINES[engine][0] for engine in passes)]
    print(report.table(header, [*rows, ["Within tolerance", "", *(f"{n} of {len(rows)}" for n in passes.values())]]))
    print("Each figure is the worst error, in the tolerance's unit. Bold is within tolerance.")
    print(report.machine(["bpy", "numba"]))
    if passes.get("koma", len(rows)) < len(rows):
        sys.exit(1)


if __name__ == "__main__":
    main()

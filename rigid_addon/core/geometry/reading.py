"""Reads a mesh as a person would see it: a solid, sheets of no thickness, or both."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import cleanup
from .collider import Floats, Hull, Indices, Triangles
from .enclosure import Enclosure
from .holes import with_holes_filled
from .hull import hull_if_convex, hull_if_flat, noise_of, size_of
from .mass import MassProperties, mass_properties
from .parts import united
from .topology import compacted

SHELL_THICKNESS = 0.005  # share of the mesh's size that a sheet is taken to be thick, for its mass alone
TRIM_SHARE = 0.1  # sheets that would weigh less than this share of the solid are trim, and weigh nothing


@dataclass(frozen=True, eq=False)
class Reading:
    """Everything is in the mesh's own axes."""

    drawn: Triangles  # what is seen, on the vertices as they were given
    solid: Triangles | None  # closed and facing outwards
    sheets: Triangles | None
    hull: Hull | None  # set if the whole mesh is one convex solid or one flat convex sheet
    mass: MassProperties
    has_holes: bool = False
    notes: tuple[str, ...] = ()


def read(vertices: Floats, triangles: Indices, progress: Callable[[float], None]) -> Reading:
    if hull := hull_if_convex(vertices, triangles):
        mesh = Triangles(vertices, triangles)
        return Reading(mesh, mesh, None, hull, mass_properties(vertices, triangles, len(triangles)))
    return _read_untidy(vertices, triangles, progress)


def _read_untidy(vertices: Floats, triangles: Indices, progress: Callable[[float], None]) -> Reading:
    notes: list[str] = []
    used = compacted(vertices, triangles).vertices
    noise = noise_of(used)
    _require_area(cleanup.has_area(vertices, triangles, noise).any())
    if len(used) < len(vertices):
        notes.append(f"Loose vertices were ignored ({len(vertices) - len(used):,}).")
    triangles, half = cleanup.joined(vertices, triangles, noise, notes)
    visible = cleanup.has_area(vertices, triangles, noise)
    _require_area(visible.any())
    drawn = Triangles(vertices, triangles.compress(visible, axis=0))
    progress(0.3)
    enclosure, holes = with_holes_filled(Enclosure.of(vertices, triangles, half, noise), noise)
    progress(0.6)
    areas, thickness = enclosure.areas[: len(triangles)], SHELL_THICKNESS * size_of(used)
    if enclosure.is_skin.any():
        solid_notes = [f"Holes were taken as shut, so that the mesh is a solid ({holes:,})."] if holes else []
        solid = _solid(enclosure, len(triangles), solid_notes)
        progress(0.9)
        is_sheet = enclosure.is_sheet[: len(triangles)] & visible
        sheets = compacted(vertices, triangles[is_sheet]) if is_sheet.any() else None
        mass = _mass(solid, sheets, float(areas[is_sheet].sum()), thickness, solid_notes)
        # A surface that crosses itself can be partly inside out, and then its integrals mean nothing.
        if mass.volume > 0 and mass.moments[2] <= (1 + 1e-9) * (mass.moments[0] + mass.moments[1]):
            hull = None if sheets else hull_if_convex(solid.vertices, solid.triangles)
            return Reading(drawn, solid, sheets, hull, mass, holes > 0, (*notes, *solid_notes))
    notes.append(f"The mesh encloses no solid, so it is a thin shell, {_weighed_as(thickness)}.")
    sheets = compacted(vertices, drawn.triangles)
    hull = hull_if_flat(sheets.vertices, float(areas.sum()), noise)
    mass = mass_properties(sheets.vertices, sheets.triangles, 0, thickness)
    return Reading(drawn, None, sheets, hull, mass, notes=tuple(notes))


def _require_area(found: bool | np.bool_) -> None:
    if not found:
        raise ValueError("the mesh has no area: all its triangles are collapsed to lines or points")


def _solid(enclosure: Enclosure, drawn_count: int, notes: list[str]) -> Triangles:
    triangles, labels, turned = enclosure.skin()
    solid, misdrawn = united(enclosure.vertices, triangles, labels, turned, notes)
    if misdrawn:
        notes.append("Normals that pointed into the solid were turned outwards.")
    if enclosure.enclosed[:drawn_count].all(axis=1).any():
        notes.append("Faces inside the solid were ignored.")
    return solid


def _weighed_as(thickness: float) -> str:
    millimetres = float(f"{1000 * thickness:.2g}")
    return f"weighed as if {millimetres:g} mm thick"


def _mass(
    solid: Triangles, sheets: Triangles | None, sheet_area: float, thickness: float, notes: list[str]
) -> MassProperties:
    mass = mass_properties(solid.vertices, solid.triangles, len(solid.triangles))
    if not sheets:
        return mass
    if sheet_area * thickness < TRIM_SHARE * mass.volume:
        notes.append("Some faces enclose nothing. They collide, but add no mass.")
        return mass
    notes.append(f"Some faces enclose nothing. They are thin shells, {_weighed_as(thickness)}.")
    triangles = np.vstack([solid.triangles, sheets.triangles + len(solid.vertices)]).astype(np.int32)
    return mass_properties(np.vstack([solid.vertices, sheets.vertices]), triangles, len(solid.triangles), thickness)

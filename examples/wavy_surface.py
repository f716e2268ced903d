"""Boxes, balls, drums and rocks fall on a cosine surface of 100 polygons.

The scene is `wavy_surface` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("WAVY_SURFACE", "wavy_surface.blend")

"""A vase falls from a table onto a stone floor.

The scene is `dropped_vase` in rigid_addon/blender/examples/fracture_scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("DROPPED_VASE", "dropped_vase.blend")

"""A steel ball at 40 m/s holes a stone wall 10 cm thick.

The scene is `stone_wall` in rigid_addon/blender/examples/fracture_scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("STONE_WALL", "stone_wall.blend")

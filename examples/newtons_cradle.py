"""Five steel balls on threads hand a blow along the row.

The scene is `newtons_cradle` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("NEWTONS_CRADLE", "newtons_cradle.blend")

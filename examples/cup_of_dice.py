"""Five dice drop into a cup, which is lifted, tipped out and let go.

The scene is `cup_of_dice` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("CUP_OF_DICE", "cup_of_dice.blend")

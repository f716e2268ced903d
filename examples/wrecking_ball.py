"""A ball on a cable breaks through a glued wall of 250 shards.

The scene is `wrecking_ball` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("WRECKING_BALL", "wrecking_ball.blend")

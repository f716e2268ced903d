"""A tippe top turns over, and goes on spinning on its stem.

The scene is `tippe_top` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("TIPPE_TOP", "tippe_top.blend")

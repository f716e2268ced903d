"""A weightless T-handle, spun about its stem, flips over again and again.

The scene is `t_handle` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("T_HANDLE", "t_handle.blend")

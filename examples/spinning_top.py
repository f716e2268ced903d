"""A wooden top leans, precesses and stays up.

The scene is `spinning_top` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("SPINNING_TOP", "spinning_top.blend")

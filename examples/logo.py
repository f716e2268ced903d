"""A word of 2,133 instanced cubes stands until a ball is bowled through it.

The scene is `logo` in rigid_addon/blender/examples/crowd_scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("LOGO", "logo.blend")

"""A steel ball goes through a pane of 6 mm at 10 m/s.

The scene is `window` in rigid_addon/blender/examples/fracture_scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("WINDOW", "window.blend")

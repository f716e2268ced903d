"""Spun the way that it dislikes, a rattleback rattles, stops and turns back.

The scene is `rattleback` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("RATTLEBACK", "rattleback.blend")

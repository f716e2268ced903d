"""A stack of planks leans just past its tipping point, and collapses.

The scene is `leaning_planks` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("LEANING_PLANKS", "leaning_planks.blend")

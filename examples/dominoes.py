"""Eighty dominoes of real size topple along a spiral.

The scene is `dominoes` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("DOMINOES", "dominoes.blend")

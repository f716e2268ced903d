"""Twelve steel rings, held by nothing but their shape, swing down from the first.

The scene is `chain_of_rings` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("CHAIN_OF_RINGS", "chain_of_rings.blend")

"""Five thousand sweets are poured into a jar.

The scene is `jar_of_sweets` in rigid_addon/blender/examples/crowd_scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("JAR_OF_SWEETS", "jar_of_sweets.blend")

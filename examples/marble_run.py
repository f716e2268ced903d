"""Three marbles run down a gutter of a few hundred faces, loop the loop and land in a bowl.

The scene is `marble_run` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("MARBLE_RUN", "marble_run.blend")

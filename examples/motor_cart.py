"""A cart with a motor and a spring at each wheel drives over bumps.

The scene is `motor_cart` in rigid_addon/blender/examples/scenes.py.
"""

from rigid_addon.blender.examples import save_baked

save_baked("MOTOR_CART", "motor_cart.blend")

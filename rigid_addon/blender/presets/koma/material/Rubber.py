import bpy

body = bpy.context.object.koma

body.use_mass = False
body.density = 1100.0
body.friction = 1.0
body.restitution = 0.8
body.rolling_friction = 0.02

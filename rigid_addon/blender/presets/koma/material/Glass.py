import bpy

body = bpy.context.object.koma

body.use_mass = False
body.density = 2500.0
body.friction = 0.4
body.restitution = 0.7
body.rolling_friction = 0.001

import bpy

body = bpy.context.object.koma

body.use_mass = False
body.density = 917.0
body.friction = 0.03
body.restitution = 0.2
body.rolling_friction = 0.001

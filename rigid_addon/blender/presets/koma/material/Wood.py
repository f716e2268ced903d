import bpy

body = bpy.context.object.koma

body.use_mass = False
body.density = 600.0
body.friction = 0.5
body.restitution = 0.4
body.rolling_friction = 0.005

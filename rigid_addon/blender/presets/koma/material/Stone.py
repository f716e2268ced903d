import bpy

body = bpy.context.object.koma

body.use_mass = False
body.density = 2600.0
body.friction = 0.7
body.restitution = 0.25
body.rolling_friction = 0.01

"""What each pattern of fracture is taken to be made of. This imports nothing, so a panel can show it."""

# J/m² of crack. They are well above the materials' surface energies, since a real blow also crushes and heats.
STRENGTHS = {"STONE": 400.0, "GLASS": 150.0, "WOOD": 2500.0}

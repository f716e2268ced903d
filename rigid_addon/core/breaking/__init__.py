"""A solid and a blow to pieces: patterns of cracks, cutting, and what the pieces collide as."""

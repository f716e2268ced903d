"""Mesh to shape: clean-up, mass properties, hulls, round, smooth and concave shapes."""


def warm_up() -> None:
    """Compiles every kernel of this package, or loads it from the cache, by running it on a tetrahedron."""
    import numpy as np

    from .collider import Triangles
    from .decomposition import decomposed
    from .reading import read
    from .shading import Shading
    from .simplify import simplified
    from .smoothing import Smoothing

    corners = np.vstack([np.zeros(3), np.eye(3)])
    solid = Triangles(corners, np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.int32))
    reading = read(solid.vertices, solid.triangles, lambda _: None)
    Smoothing(reading, Shading(solid.triangles, np.ones(12, bool), None)).deformed(corners)
    list(decomposed(solid))
    list(simplified(solid, np.ones(4), 0.0))

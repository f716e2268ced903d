"""Mesh to shape: clean-up, mass properties, hulls, round, smooth and concave shapes."""


def warm_up() -> None:
    """Compiles every kernel of this package, or loads it from the cache, by running it on a dented tetrahedron."""
    import numpy as np

    from .allowance import Allowance
    from .collider import Triangles
    from .decomposition import decomposed
    from .piece import Piece
    from .planes import least_bulky
    from .reading import read
    from .shading import Shading
    from .simplify import simplified
    from .smoothing import Smoothing

    corners = np.vstack([np.zeros(3), np.eye(3)])
    solid = Triangles(corners, np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.int32))
    reading = read(solid.vertices, solid.triangles, lambda _: None)
    Smoothing(reading, Shading(solid.triangles, np.ones(12, bool), None)).deformed(corners)
    dented = np.vstack([solid.triangles[:3], [(1, 2, 4), (2, 3, 4), (3, 1, 4)]]).astype(np.int32)
    list(decomposed(Triangles(np.vstack([corners, np.full(3, 0.1)]), dented), Allowance.for_mesh(len(dented))))
    piece = Piece(corners, solid.triangles, np.ones(4))
    least_bulky(piece.vertices, piece.triangles, piece.rims, np.eye(4), 0.0, 0.0)
    list(simplified(solid, np.ones(4), 0.0, is_closed=True))

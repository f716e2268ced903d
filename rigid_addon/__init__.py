"""Koma: rigid-body simulation for Blender. Importing this loads neither bpy nor numba, so `core` runs anywhere."""


def register() -> None:
    from . import blender

    blender.register()


def unregister() -> None:
    from . import blender

    blender.unregister()

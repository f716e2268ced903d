"""The Blender side of Koma. Data flows one way: settings -> reading -> the core -> keys.

Nothing imported from here may import the core at module level: enabling the add-on must not load numba.
"""

from . import cli, compiling, examples, materials, operators, overlay, panels, settings, watching

# Each has register() and unregister().
MODULES = (settings, compiling, materials, operators, panels, overlay, examples, cli, watching)


def register() -> None:
    for module in MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(MODULES):
        module.unregister()

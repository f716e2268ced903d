"""The kinds of field that the settings are made of. None can be keyed unless it asks to be."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty
from bpy.types import Context, Object, PropertyGroup

Item = tuple[str, str, str, int]  # identifier, label, tooltip, the number stored in files


def announce_change(settings: PropertyGroup, _context: Context) -> None:
    """Blender 5 does not tell its dependency graph, to which the panels listen, about an add-on's settings."""
    if isinstance(settings.id_data, Object):
        settings.id_data.update_tag(refresh={"OBJECT"})
    else:
        settings.id_data.update_tag()


def setting(kind: Any, name: str, description: str, keyable: bool = False, **more: Any) -> Any:
    """`kind` is one of the functions in bpy.props."""
    more.setdefault("update", announce_change)
    return kind(name=name, description=description, options={"ANIMATABLE"} if keyable else set(), **more)


def number(name: str, description: str, default: float = 0.0, precision: int = 3, **more: Any) -> Any:
    return setting(FloatProperty, name, description, default=default, precision=precision, **more)


def switch(name: str, description: str, default: bool = False, keyable: bool = False) -> Any:
    return setting(BoolProperty, name, description, keyable, default=default)


def choice(name: str, description: str, items: tuple[Item, ...]) -> Any:
    """The first item is the default."""
    return setting(EnumProperty, name, description, items=items, default=items[0][0])

"""The kinds of field that the settings are made of. None can be keyed unless it asks to be."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty

Item = tuple[str, str, str, int]  # identifier, label, tooltip, the number stored in files


def number(name: str, description: str, default: float = 0.0, keyable: bool = False, **more: Any) -> Any:
    options: set[Any] = {"ANIMATABLE"} if keyable else set()
    more.setdefault("precision", 3)
    return FloatProperty(name=name, description=description, default=default, options=options, **more)


def switch(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default, options=set())


def choice(name: str, description: str, items: tuple[Item, ...]) -> Any:
    """The first item is the default."""
    return EnumProperty(name=name, description=description, items=items, default=items[0][0], options=set())

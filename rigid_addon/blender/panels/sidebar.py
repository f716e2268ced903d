"""What the panels share."""

from collections.abc import Callable, Iterator
from typing import Any

from bpy.types import Context, Panel, UILayout
import blf

# Pixels at a resolution scale of 1
MARGINS = 70  # the tabs, and the borders of a panel and a box
ICON_WIDTH = 25
NARROWEST = 60
FONT = 0  # the interface's


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Koma"

    def form(self) -> UILayout:
        """The layout with labels on the left. Few settings can be keyed, so there are no dots for that."""
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        return self.layout


def paragraph(layout: UILayout, context: Context, text: str, icon: Any = "NONE") -> None:
    """Blender's labels do not wrap by themselves."""
    scale = context.preferences.system.ui_scale or 1
    room = max(context.region.width / scale - MARGINS - ICON_WIDTH * (icon != "NONE"), NARROWEST) * scale
    blf.size(FONT, context.preferences.ui_styles[0].widget.points * scale)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in wrapped(text, lambda line: blf.dimensions(FONT, line)[0] <= room):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def wrapped(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """A word that is longer than a line is broken."""
    line = ""
    for word in text.split():
        if line and not fits(f"{line} {word}"):
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
        while len(line) > 1 and not fits(line):
            end = next(end for end in range(1, len(line)) if not fits(line[: end + 1]))
            yield line[:end]
            line = line[end:]
    if line:
        yield line


def fields(layout: UILayout, settings: object, *names: str) -> None:
    column = layout.column(align=True)
    for name in names:
        column.prop(settings, name)


def wide_fields(layout: UILayout, settings: object, *names: str) -> None:
    """With the label inside the field, where there is room for its unit."""
    column = layout.column(align=True)
    column.use_property_split = False
    for name in names:
        column.prop(settings, name)

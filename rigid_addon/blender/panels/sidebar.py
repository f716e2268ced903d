"""What the panels share."""

import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout

CHARACTER_WIDTH = 6.0  # pixels at a resolution scale of 1
MARGINS = 55  # pixels: the tabs and a box's border
ICON_WIDTH = 25  # pixels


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
    pixels = context.region.width / (context.preferences.system.ui_scale or 1) - MARGINS - ICON_WIDTH * (icon != "NONE")
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int(pixels / CHARACTER_WIDTH), 16)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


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

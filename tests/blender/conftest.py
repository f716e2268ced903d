"""Every test here runs in real Blender, in an empty file, with the add-on registered."""

import pytest

import rigid_addon

bpy = pytest.importorskip("bpy")
pytest.register_assert_rewrite("user")


@pytest.fixture(scope="session", autouse=True)
def addon():
    rigid_addon.register()
    yield
    rigid_addon.unregister()  # bpy 4.x hangs or crashes at exit otherwise


@pytest.fixture(autouse=True)
def scene(addon):
    """One second at 24 frames a second."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 25
    return bpy.context.scene

"""Keeps Blender away from the profile of whoever runs the tests."""

import os
import tempfile

_profile = tempfile.TemporaryDirectory(prefix="koma-profile-")
os.environ["BLENDER_USER_RESOURCES"] = _profile.name  # bpy reads it once, on import


def pytest_unconfigure():
    _profile.cleanup()

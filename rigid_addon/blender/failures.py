"""What to tell the user about an exception."""

import traceback
from pathlib import Path


def explain(error: BaseException) -> str:
    text = str(error).strip()
    if isinstance(error, MemoryError):
        return "There is not enough memory for this"
    if isinstance(error, ReferenceError):
        return "An object was deleted meanwhile"
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted"
    if text and isinstance(error, ValueError | OSError | RuntimeError):  # a refusal, the disk, or Blender's own report
        return text
    place = traceback.extract_tb(error.__traceback__)[-1]
    what = f"{type(error).__name__}: {text}" if text else type(error).__name__
    return f"Koma met an error that it did not expect, in {Path(place.filename).name} at line {place.lineno}. {what}"

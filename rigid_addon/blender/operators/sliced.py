"""An operator whose work is a job: it blocks in a script, and runs in slices from a button."""

from time import perf_counter
from typing import Any, ClassVar

import bpy
from bpy.types import Context, Event, Operator

from .. import compiling, foreign_numba, readout
from ..failures import explain
from ..findings import Finding
from ..jobs import Job, Progress, finish, take_slice

LOOKING_AROUND = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "MOUSEMOVE", "TRACKPADPAN", "TRACKPADZOOM"}


def tell(operator: Operator, summary: str, findings: list[Finding]) -> None:
    """The status bar shows the last report, so the summary comes last."""
    for entry in findings:
        operator.report({"INFO" if entry.kind in ("RESTLESS", "BROKEN", "FRACTURED") else "WARNING"}, entry.text)
    operator.report({"INFO"}, summary)


def fail(operator: Operator, error: Exception) -> set[str]:
    """Whatever went wrong, the user gets a message in place of a traceback."""
    operator.report({"ERROR"}, explain(error))
    return {"CANCELLED"}


def _only_looks_around(event: Event) -> bool:
    """With Alt the wheel changes frame, and with Ctrl the field under the pointer."""
    return event.type in LOOKING_AROUND and not (event.type.startswith("WHEEL") and (event.alt or event.ctrl))


class Run:
    """The one job in progress. It is apart from its operator, which Blender may free at any time."""

    def __init__(self, job: Job[Any], context: Context) -> None:
        self.job = job
        self.progress = Progress("Starting", 0.0)
        self.timer = context.window_manager.event_timer_add(0.01, window=context.window)
        self.workspace = context.workspace

    def work(self) -> None:
        """Raises StopIteration, which carries the job's result, at the end."""
        self.progress = take_slice(self.job)

    def show(self) -> None:
        hint = "" if self.progress.is_final else ". Esc cancels"
        self.workspace.status_text_set(f"Koma: {self.progress.stage}, {self.progress.share:.0%}{hint}")
        readout.redraw()

    def stop(self) -> None:
        """Cancels the job, or finishes it at once if it is too late for that."""
        if SlicedOperator.running is self:
            SlicedOperator.running = None
            bpy.context.window_manager.event_timer_remove(self.timer)
            self.workspace.status_text_set(None)
            self.job.close()
            readout.redraw()


class SlicedOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}
    running: ClassVar[Run | None] = None
    needs_core: ClassVar[bool] = True

    def job(self, context: Context) -> Job[Any]:
        raise NotImplementedError

    def check_first(self, context: Context) -> None:
        """Raises what can be known without waiting for the first compile."""

    def conclude(self, outcome: Any) -> None:
        tell(self, outcome.summary, outcome.findings)

    @classmethod
    def poll(cls, _context: Context) -> bool:
        cls.poll_message_set("Koma is busy: wait, or press Esc")
        return SlicedOperator.running is None

    def execute(self, context: Context) -> set[str]:
        try:
            if self.needs_core:
                foreign_numba.check()
            self.conclude(finish(self.job(context)))
        except Exception as error:  # noqa: BLE001
            return fail(self, error)
        return {"FINISHED"}

    def invoke(self, context: Context, _event: Event) -> set[str]:
        try:
            self.check_first(context)
        except Exception as error:  # noqa: BLE001
            return fail(self, error)
        self._run = SlicedOperator.running = Run(self._after_compiling(), context)
        self._shown = 0.0
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _after_compiling(self) -> Job[Any]:
        if self.needs_core:
            yield from compiling.in_background()
        return (yield from self.job(bpy.context))

    def modal(self, _context: Context, event: Event) -> set[str]:
        run = self._run
        is_stopped = SlicedOperator.running is not run
        if is_stopped and run.progress.is_final:
            return {"FINISHED"}
        if is_stopped or (event.type == "ESC" and not run.progress.is_final):
            run.stop()
            self.report({"INFO"}, "Cancelled: nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            is_blocked = run.progress.holds_scene and not _only_looks_around(event)
            return {"RUNNING_MODAL" if is_blocked else "PASS_THROUGH"}
        return self._take_a_turn(run)

    def _take_a_turn(self, run: Run) -> set[str]:
        goes_on = False
        try:
            run.work()
            goes_on = True
        except StopIteration as end:
            self.conclude(end.value)
            return {"FINISHED"}
        except Exception as error:  # noqa: BLE001
            return fail(self, error)
        finally:
            if not goes_on:
                run.stop()
        # Redrawing all the time would take a core from the compiler.
        if not run.progress.is_waiting or perf_counter() > self._shown + 0.5:
            run.show()
            self._shown = perf_counter()
        return {"PASS_THROUGH"}

    def cancel(self, _context: Context) -> None:
        self._run.stop()

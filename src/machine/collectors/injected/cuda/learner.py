"""Records a few steps' operators and lines, inside a traced Python program.

The CUDA collector runs this in the main thread, between two of the program's bytecodes. It is no module, so
nothing is added to sys.path or sys.modules. It keeps to Python 3.6, which a Jetson Nano has.
"""

import atexit
import json
import os
import sys
import threading
import time
from types import FrameType
from typing import Any, Callable, Dict, List, Optional, Tuple

Place = Tuple[str, int, str]
# What the collector is told, as in its `Learning`.
STARTING, STARTED, STOPPING, STOPPED = range(4)
MOST_LINES = 200_000
COMPILERS = ("torch/_dynamo/convert_frame.py", "torch/_inductor/compile_fx.py", "triton/compiler/compiler.py")
RUNTIME = ("/torch/", "/triton/", "/jax/", "/cupy/", "torchinductor_")
LIBRARY = os.path.dirname(os.__file__)


def is_runtime(file: str) -> bool:
    if file.startswith("<"):
        return not file.startswith(("<ipython", "<string", "<stdin"))
    return any(part in file for part in RUNTIME) or (file.startswith(LIBRARY) and "-packages/" not in file)


def callers() -> List[FrameType]:
    frames = []
    frame: Optional[FrameType] = sys._getframe()
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


class Lines:
    """When the main thread came to each line of the user's code. Profilers know only a function's first."""

    def __init__(self, on_compile: Callable[[], object]) -> None:
        self.on_compile = on_compile
        self.log: List[Tuple[float, Optional[Place]]] = []
        self.followed: Dict[str, bool] = {}
        stack = [frame for frame in callers() if not is_runtime(frame.f_code.co_filename)]
        self.in_packages = all("-packages/" in frame.f_code.co_filename for frame in stack)
        sys.settrace(self.on_call)
        for frame in stack:
            frame.f_trace = self.on_call(frame, "line", None)

    def on_call(self, frame: FrameType, event: str, _: object) -> Any:
        file = frame.f_code.co_filename
        if file not in self.followed:
            self.followed[file] = not is_runtime(file) and (self.in_packages or "-packages/" not in file)
        if self.followed[file]:
            return self.on_line(frame, event, None)
        if frame.f_code.co_name in ("_compile", "compile") and file.endswith(COMPILERS):
            self.on_compile()
        return None

    def on_line(self, frame: Optional[FrameType], event: str, _: object) -> Any:
        while frame is not None and (event == "return" or not self.followed.get(frame.f_code.co_filename)):
            frame, event = frame.f_back, "line"
        if len(self.log) <= MOST_LINES:
            known = frame is not None and len(self.log) < MOST_LINES
            place = (
                (frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name) if frame and known else None
            )
            self.log.append((time.time(), place))
        return self.on_line

    def stop(self) -> None:
        # A debugger may have taken over.
        if sys.gettrace() == self.on_call:
            sys.settrace(None)
        for frame in callers():
            if frame.f_trace == self.on_line:
                frame.f_trace = None
        self.log.append((time.time(), None))

    def save(self, path: str) -> None:
        """In the form of PyTorch's profiler."""
        thread = int(os.readlink("/proc/thread-self").split("/")[-1])
        common = {"ph": "X", "cat": "python_function", "tid": thread}
        events = [
            dict(common, name="{}({}): {}".format(*place), ts=start * 1e6, dur=(end - start) * 1e6)
            for (start, place), (end, _) in zip(self.log, self.log[1:])
            if place
        ]
        with open(path, "w") as file:
            file.write(json.dumps({"traceEvents": events}))


class Operators:
    """PyTorch's own profiler, on the host alone."""

    def __init__(self, torch: Any, on_rival: Callable[[], object]) -> None:
        self.module = torch.autograd.profiler
        self.profile = self.module.profile(record_shapes=True, use_kineto=True)
        # Kineto reads this once, and some releases would otherwise print each stage.
        silenced = "KINETO_LOG_LEVEL" not in os.environ
        os.environ.setdefault("KINETO_LOG_LEVEL", "100")
        try:
            self.profile.__enter__()
        finally:
            if silenced:
                del os.environ["KINETO_LOG_LEVEL"]
        # There can be only one profiler, so ours ends just before the program's begins.
        self.originals = {
            name: getattr(self.module, name) for name in ("_prepare_profiler", "_enable_profiler")
        }
        for name, original in self.originals.items():
            setattr(self.module, name, self.after(on_rival, original))

    @staticmethod
    def after(first: Callable[[], object], then: Callable[..., object]) -> Callable[..., object]:
        def both(*arguments: object, **named: object) -> object:
            first()
            return then(*arguments, **named)

        return both

    def stop(self) -> None:
        for name, original in self.originals.items():
            setattr(self.module, name, original)
        self.profile.__exit__(None, None, None)

    def save(self, path: str) -> None:
        self.profile.export_chrome_trace(path)


class Learner:
    def __init__(self, tell: Callable[[int], None]) -> None:
        self.tell = tell
        self.recorders: List[Tuple[Any, str]] = []
        self.running = False
        self.failed = False
        atexit.register(self.stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self.stop)

    def toggle(self, operators_file: str, lines_file: str) -> bool:
        """Starts or stops, unless this is a bad moment. Gives whether it is worth asking again."""
        torch: Any = sys.modules.get("torch")
        # In a backward pass, PyTorch puts its thread's state back afterwards.
        in_backward = getattr(getattr(torch, "_C", None), "_current_graph_task_id", lambda: -1)() != -1
        if self.running and not in_backward:
            self.stop()
        elif not in_backward and not any(frame.f_code.co_filename.endswith(COMPILERS) for frame in callers()):
            self.start(torch, operators_file, lines_file)
        return not self.failed

    def start(self, torch: Any, operators_file: str, lines_file: str) -> None:
        def add_operators() -> None:
            if torch is not None and not torch.autograd._profiler_enabled():
                self.recorders.append((Operators(torch, self.stop), operators_file))

        self.running = True
        self.tell(STARTING)
        self.attempt(add_operators)
        if sys.gettrace() is None:
            self.recorders.insert(0, (Lines(self.stop), lines_file))
        self.tell(STARTED)

    def stop(self) -> None:
        if not self.running or threading.current_thread() is not threading.main_thread():
            return
        self.running = False
        self.tell(STOPPING)
        recorders, self.recorders = self.recorders, []
        try:
            for recorder, _ in recorders:
                self.attempt(recorder.stop)
            for recorder, path in recorders:
                self.attempt(recorder.save, path)
        finally:
            self.tell(STOPPED)

    def attempt(self, action: Callable[..., object], *arguments: object) -> None:
        try:
            action(*arguments)
        except Exception as error:
            # One of the program's signal handlers may have raised it, for the program to catch.
            step = error.__traceback__
            while step is not None and is_runtime(step.tb_frame.f_code.co_filename):
                step = step.tb_next
            if step is not None:
                raise
            self.failed = True

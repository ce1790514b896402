"""The process around a command: its standard streams, and how it stops on a signal."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from types import FrameType
from typing import NoReturn

_GRACE_SECONDS = 1.0  # to unwind after a signal, before the process ends itself
_OBJECTS_PER_COLLECTION = 500_000  # Python's own 700 would search our imports hundreds of times
_STOPPING = (signal.SIGINT, signal.SIGTERM)


def main() -> None:
    received: list[int] = []

    def stop(number: int, _frame: FrameType | None) -> NoReturn:
        """Unwind, so that temporary files are removed. Further signals must not disturb that."""
        received.append(number)
        for each in _STOPPING:
            signal.signal(each, signal.SIG_IGN)
        sys.unraisablehook = lambda _unraisable: None
        raise SystemExit(128 + number)

    try:
        _fill_closed_streams()
        _end_soon_after_a_signal()
        for number in _STOPPING:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as in a background job
                signal.signal(number, stop)
        # Our own threads share the work. BLAS's would fight them, and round by the number of cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Arrow's own allocator keeps what it frees from NumPy, and reserves a gigabyte at once.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        from crowdtk.cli.program import program

        program(prog_name="crowdtk")
    except KeyboardInterrupt:
        received.append(signal.SIGINT)
    except BaseException:
        # A library that is stopped while it loads may raise an ImportError instead.
        if not received:
            raise
    finally:
        gc.freeze()  # or Python searches every object for garbage on its way out
    if received[0] == signal.SIGINT:
        with suppress(OSError):
            os.write(2, b"interrupted\n")
    sys.exit(128 + received[0])


def _fill_closed_streams() -> None:
    """Hold the place of each closed stream, or the next file to be opened would become it.

    Stdin and stdout are opened the wrong way round, so that using them is still an error.
    """
    streams = (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    )
    for name, mode, access in streams:
        if getattr(sys, name) is None:
            stream = os.fdopen(os.open(os.devnull, access), mode, closefd=False)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)


def _end_soon_after_a_signal() -> None:
    """Python sees a signal only between calls into compiled code, and then waits for threads."""
    if os.name != "posix":
        return
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)

    def watch() -> None:
        while (number := os.read(reader, 1)[0]) not in _STOPPING:
            pass
        time.sleep(_GRACE_SECONDS)
        if (files := sys.modules.get("crowdtk.files")) is not None:
            files.abandon()
        os._exit(128 + number)

    threading.Thread(target=watch, daemon=True).start()

"""What a terminal shows during long work."""

import io
import sys
from threading import Event

from crowdtk.cli import terminal


def test_a_stage_that_takes_no_steps_still_shows_its_time(monkeypatch):
    is_shown = Event()

    class Screen(io.StringIO):
        def write(self, text):
            if "reading: 00:" in text:
                is_shown.set()

    monkeypatch.setattr(sys, "stderr", Screen())
    monkeypatch.setattr(terminal, "_TICK_SECONDS", 0.01)
    with terminal.progress_bar("reading", None):
        assert is_shown.wait(30)

"""What this process is in the middle of. The helpers keep no other state between calls."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


def on_stderr(message: str) -> None:
    if message:
        print(message, file=sys.stderr, flush=True)


@dataclass(slots=True)
class State:
    cells: list[str] = field(default_factory=list)  # those that the notebook has run, in order
    finished_cells: set[str] = field(default_factory=set)  # those that raised no error
    failed_modules: set[str] = field(default_factory=set)  # names whose last %%cuda cell failed
    origins: list[Any] | None = None  # of the results so far, if a cell or an explorer shows them
    # The reports of traces that were neither shown nor asked for their hazards, each once.
    unseen_hazards: dict[str, None] = field(default_factory=dict)
    show_wait: Callable[[str], None] = on_stderr  # gets "" when the wait for the GPU is over
    has_turn: bool = False
    ticket: Any = None  # for this turn, unless the queue cannot be used
    in_gpu_call: bool = False  # inside an @on_gpu function
    sources_run: set[Any] | None = None  # those of the kernels and programs of such a call
    is_simulated: bool = False  # the simulator stands in, though there may be a GPU
    opengl_is_open: bool = False
    busy_bar: Any = None  # of the explorer that is drawing

    @contextmanager
    def changed(self, **fields: Any) -> Iterator[None]:
        """Give some fields other values for the length of a block."""
        before = {name: getattr(self, name) for name in fields}
        try:
            for name, value in fields.items():
                setattr(self, name, value)
            yield
        finally:
            for name, value in before.items():
                setattr(self, name, value)


state = State()

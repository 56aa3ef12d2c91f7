"""What the parent process tells the child. Both import this, so it imports little."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from helpers.base.errors import DeviceError

if TYPE_CHECKING:
    from helpers.simulator.findings import Finding
    from helpers.simulator.report import RunReport

STUBS, API = "libsimulated_cudart.so", "api.json"
LIBRARY, RESOURCES, WARNINGS = "program.so", "resources.json", "warnings"
ABSENT = "absent.so"  # defines the functions that a program names and no library here has
MOST_PRINTED = 16 << 20  # bytes of captured output


def out_of_time(name: str, limit_s: float) -> DeviceError:
    return DeviceError(f"{name} was stopped after {limit_s:g} s.")


def printed_too_much(name: str) -> DeviceError:
    return DeviceError(f"{name} printed more than {MOST_PRINTED >> 20} MiB, and was stopped.")


@dataclass(frozen=True)
class Program:
    """A build for the simulator."""

    name: str  # of its first file
    folder: Path  # with LIBRARY, RESOURCES, WARNINGS, the PTX and perhaps ABSENT
    stubs: Path  # the folder with STUBS and API
    addr2line: str
    files: dict[Path, Path]  # the user's own, from the path that the compiler saw to the real one
    texts: dict[Path, str]  # by the real one
    arch: str
    is_relocatable: bool
    has_kernel_image: bool = True  # whether the simulated device can run what was built

    @property
    def warnings(self) -> str:
        return (self.folder / WARNINGS).read_text(encoding="utf-8")

    def argv(self, arguments: Sequence[str]) -> list[str]:
        return [f"./{Path(self.name).stem}", *arguments]

    def ptx(self, number: int) -> list[str]:
        """Of the .cu file that registers its kernels as this number. With -rdc, of all files."""
        files = sorted(self.folder.glob("source*.ptx"), key=lambda p: int(p.stem[6:] or 0))
        chosen = files if self.is_relocatable else [files[number]]
        return [file.read_text(encoding="utf-8", errors="replace") for file in chosen]


@dataclass(frozen=True)
class Job:
    program: Program
    arguments: Sequence[str]
    conclude: "Callable[[RunReport], Any]"  # called in the child, so it must be picklable
    progress: Path | None  # gets a long launch's last message. With none, all goes to stderr.
    journal: Path  # the child adds each Finding at once, and at last an Outcome
    crash: Path  # a `Backtrace`, if the program crashes


@dataclass(frozen=True)
class Outcome:
    """How a run ended."""

    status: int  # as subprocess has it: a signal's number is negative
    value: Any  # what the job's `conclude` returned
    reason: str = ""  # why the program did not reach its end
    was_refused: bool = False  # the simulator stopped it
    findings: "Sequence[Finding]" = ()
    output: str = ""  # these three only if they were captured
    errors: str = ""
    warnings: str = ""  # the compiler's

    @staticmethod
    def shell_status(status: int) -> int:
        return 128 - status if status < 0 else status

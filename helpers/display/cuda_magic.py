"""`%%cuda NAME`: compile a cell, and give the module that name. A cell with a main() is run."""

import keyword
import re
from pathlib import Path
from typing import Any

from helpers.base.errors import ArgumentValueError
from helpers.base.state import state


def register(shell: Any) -> None:
    def cuda(line: str, cell: str) -> Any:
        """%%cuda NAME [-D NAME=VALUE] [-I DIR]: compile the cell, and call the module NAME.

        A cell with a main() is run. It needs no NAME, and its arguments go after `--`.
        """
        from helpers.compiler.options import NvccOptions, split
        from helpers.compiler.source import Source
        from helpers.runtime.module import load

        given, words = NvccOptions(), split(line)
        end = words.index("--") if "--" in words else len(words)
        given.add(words[:end], Path.cwd())
        name = given.files[0] if len(given.files) == 1 else ""
        source = Source(Path.cwd() / f"%%cuda {name}".rstrip(), f"\n{cell}")  # the magic is line 1
        is_program = re.search(r"\b(int|auto)\s+main\s*\(", "\n".join(source.code_lines))
        if words[end:] and not is_program:
            raise ArgumentValueError("The words after -- are for main(), and the cell has none.")
        if (given.files or not is_program) and (not name.isidentifier() or keyword.iskeyword(name)):
            raise ArgumentValueError("Give the module one Python name, as in `%%cuda blur`.")
        if given.flags or given.unknown or given.arches:
            raise ArgumentValueError("%%cuda takes only -D and -I. helpers.explain takes more.")
        if name in ("helpers", "np", "cp", "xp"):
            raise ArgumentValueError(f"The notebook needs the name `{name}`. Choose another.")
        shell.user_ns.pop(name, None)  # or a failed edit would leave the old code to be launched
        if name:
            state.failed_modules.add(name)
            shell.user_ns[name] = load(
                source, defines=given.defines, include_dirs=given.include_dirs
            )
            state.failed_modules.remove(name)
        if not is_program:
            return shell.user_ns[name]
        from helpers.recording.programs import run_cell

        run_cell(source, given.preprocessor_options, words[end + 1 :])
        return None

    shell.register_magic_function(cuda, "cell")

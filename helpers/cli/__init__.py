"""The `cuda-course` command. Each module in this package is one subcommand."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from helpers.errors import CourseError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="cuda-course", description="Where Does My Data Live? A course on CUDA memory."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        if not found.name.startswith("_"):
            module = import_module(f"{__name__}.{found.name}")
            about = module.__doc__
            command = commands.add_parser(
                found.name, help=about, description=about, allow_abbrev=False
            )
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args, unknown = parser.parse_known_args(argv)
    if hasattr(args, "passed_on"):
        args.passed_on += unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        status = int(args.run(args))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except CourseError as error:
        print(f"cuda-course: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130

"""The ``vario-lab`` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .course import copy_course, launch


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand. Bad input ends in one line on standard error and the exit status 1."""
    options = _parser().parse_args(arguments)
    try:
        return options.run(options)
    except (OSError, ValueError) as error:
        print("vario-lab:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("vario-lab", description="Teach and use causal invariance.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    course = commands.add_parser("course", help="copy the notebooks and open them in JupyterLab")
    course.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("course"),
        metavar="DIR",
        help="where the copies go (default: course)",
    )
    course.add_argument("--solutions", action="store_true", help="keep the worked solutions")
    course.add_argument("--no-launch", action="store_true", help="only copy")
    course.add_argument(
        "--lab",
        action="append",
        default=[],
        metavar="OPTION",
        help="pass an option to JupyterLab, as in --lab=--port=9000",
    )
    course.set_defaults(run=_course)
    return parser


def _course(options: argparse.Namespace) -> int:
    for path in copy_course(options.folder, solutions=options.solutions):
        print(f"Kept your {path}. Rename or delete it to get a fresh copy.")
    print(f"The course is in {options.folder.resolve()}", flush=True)
    return 0 if options.no_launch else launch(options.folder, options.lab)

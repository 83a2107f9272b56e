"""`radialis new`"""

import argparse
import os
from pathlib import Path
from typing import Any

from radialis.drafts import check_output, written_whole
from radialis.errors import ProblemError, printable, unknown


def register(commands: Any) -> None:
    parser = commands.add_parser("new", help="write a commented problem file to start from")
    parser.add_argument("kind", nargs="?", help="such as heat, stress or flow; leave it out for the list")
    parser.add_argument("file", nargs="?", help="the file to write (default: KIND.toml)")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from importlib.resources import files

    starters = {Path(own.name).stem: own.read_text("utf-8") for own in (files("radialis") / "starters").iterdir()}
    if options.kind is None:
        for kind, text in sorted(starters.items()):
            print(f"{kind:16}{text.splitlines()[0].removeprefix('# ')}")
        return
    if options.kind not in starters:
        raise unknown("kind of problem", options.kind, starters)
    if os.path.lexists(path := options.file or f"{options.kind}.toml"):
        raise ProblemError(
            f"{path}: this exists already; give another name, as in radialis new {options.kind} mine.toml"
        )
    check_output(path, [".toml"])
    with written_whole(path) as draft:
        draft.write_text(starters[options.kind], "utf-8")
    print(printable(f"Wrote {path}. Edit it, see its parts with radialis check, and solve it with radialis solve."))

"""Writing a file whole or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from radialis.errors import ProblemError

PICTURE_TYPES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_output(path: str | Path, types: Collection[str]) -> None:
    """Refuse a path before the work is done, not after. `types` are the endings that its name may have."""
    if Path(path).suffix.lower() not in types:
        raise ProblemError(f"{path}: the name must end in {'one of ' * (len(types) > 1)}{', '.join(types)}")
    with _drafted(path) as (draft, _):
        draft.touch()


@contextmanager
def written_whole(path: str | Path) -> Iterator[Path]:
    """Yields a draft of the same name to write to. It takes the place of `path` once the block has ended well.

    Other files that are written beside the draft go along, and arrive before it.
    """
    with _drafted(path) as (draft, target):
        yield draft
        moves = {own: target.with_name(own.name) for own in draft.parent.iterdir() if own != draft} | {draft: target}
        for source, place in moves.items():
            _check_replaceable(place)
            with open(source, "rb+") as file:
                os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
            if place.exists():
                source.chmod(place.stat().st_mode)
        for source, place in moves.items():
            source.replace(place)


@contextmanager
def _drafted(path: str | Path) -> Iterator[tuple[Path, Path]]:
    """A name in a new folder on the target's own disk, and the target with its links followed."""
    from tempfile import TemporaryDirectory

    if "\0" in str(path):
        raise ProblemError(f"{str(path)!r}: this is not the name of a file")
    try:
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise ProblemError(f"{path}: its folder does not exist")
        _check_replaceable(target)
        with TemporaryDirectory(prefix=".radialis-", dir=target.parent) as folder:
            yield Path(folder, Path(path).name), target
    except OSError as error:
        raise ProblemError(f"{path}: the file cannot be written: {error.strerror or error}") from None


def _check_replaceable(target: Path) -> None:
    if target.exists() and not target.is_file():
        raise ProblemError(f"{target}: this is {'a folder' if target.is_dir() else 'not an ordinary file'}")
    if target.exists() and not os.access(target, os.W_OK):
        raise ProblemError(f"{target}: the file is read-only")

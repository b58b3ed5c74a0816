"""Replace one run's files in a folder, all or none, and touch nothing else.

A hidden list records the checksum of each file written. Only files that still match it are ever replaced
or removed, so a user's own file, or a result that they have edited, is safe whatever its name.
"""

import json
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from epihindcast.errors import InputError

STAGING = ".epihindcast-writing-"


@contextmanager
def replacing(folder: Path, kind: str) -> Iterator[Path]:
    """An empty folder to write in. On success, its files replace those of the last run of this `kind`."""
    with refusals_explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=STAGING, dir=folder))
        new, old = staging / "new", staging / "old"
        try:
            new.mkdir()
            yield new
            files = sorted(path for path in new.rglob("*") if path.is_file())
            sums = {path.relative_to(new).as_posix(): _checksum(path) for path in files}
            listing = _listing(folder, kind)
            (new / listing.name).write_text(json.dumps(sums))
            earlier = replaceable(folder, kind, sums) + ([listing] if listing.exists() else [])
            # All the old files leave before any new one arrives, so even a crash can't mix two runs.
            _move_all(
                [(path, old / path.relative_to(folder)) for path in earlier]
                + [(new / name, folder / name) for name in [listing.name, *sums]]
            )
            shutil.rmtree(staging)
            _remove_if_empty(folder / above for path in earlier for above in path.relative_to(folder).parents)
        finally:
            shutil.rmtree(new, ignore_errors=True)
            _remove_if_empty([staging, old, *old.rglob("*")])  # results that couldn't be put back stay


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A file to write, in an empty folder beside `path`. On success it takes that place, whole."""
    with tempfile.TemporaryDirectory(prefix=STAGING, dir=path.parent) as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)


def replaceable(folder: Path, kind: str, wanted: Iterable[str]) -> list[Path]:
    """The last run's files. Refuses where writing `wanted` would lose any other, or can't be done."""
    with refusals_explained(folder):
        tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
        sums = written_as(folder, kind)
        present = [name for name in dict.fromkeys([*sums, *wanted]) if (folder / name).exists()]
        for name in present:
            if not (folder / name).is_file() or _checksum(folder / name) != sums.get(name):
                cause = (
                    "It has changed since it was written" if name in sums else "It isn't from an earlier run"
                )
                remedy = "Move or delete it, or write to another folder."
                raise InputError(f"{cause}, and would be lost.", remedy, str(folder / name))
        return [folder / name for name in present]


def written_as(folder: Path, kind: str) -> dict[str, int]:
    """The checksum of each file that the last run of this kind wrote in the folder."""
    try:
        listed = dict(json.loads(_listing(folder, kind).read_bytes()))
        return {
            name: listed[name] for name in listed if not Path(name).anchor and ".." not in Path(name).parts
        }
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(set(folders), reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _listing(folder: Path, kind: str) -> Path:
    return folder / f".epihindcast-{kind}"


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise


@contextmanager
def refusals_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Close any of its files that are open, or write to another folder."
        raise InputError(f"It can't be written: {error.strerror or error}.", remedy, str(folder)) from None

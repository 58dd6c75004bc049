"""Sorting the files of a download, a folder or a single hand-in by student."""

import errno
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath
from zipfile import BadZipFile, ZipFile

from bayeslabs import CourseError
from bayeslabs.collect.names import Sender, names_nobody, parse
from bayeslabs.files import files_under
from bayeslabs.notebooks.archives import DAMAGE, IS_CLUTTER, BadArchive, entries
from bayeslabs.notebooks.reading import DOCUMENTS, WORK

ASK = "Collect it by itself with --student ID."


@dataclass(frozen=True)
class File:
    sender: Sender
    name: str  # as the student named it
    path: Path
    download: Path | None = None  # the zip that it came out of


@dataclass(frozen=True)
class Stray:
    """Something that was not collected."""

    name: str
    cause: str  # with the next step


def sort_out(
    path: Path, lab_names: list[str], student: str | None, scratch: Path
) -> Iterator[File | Stray]:
    """Every file at `path`, once. Downloads are unpacked into `scratch`, not into memory."""
    try:
        if path.is_dir():
            yield from _folder(path, lab_names, student, scratch)
        elif named := _from_lms(path):
            yield File(*named, path)
        elif path.suffix.lower() == ".zip" and _is_download(listing := _listing(path, student)):
            yield from _download(path, max(listing.values()), scratch)
        elif student:
            yield File(Sender(student), path.name, path)
        elif not _is_work(path.name) or names_nobody(path.stem, lab_names):
            yield Stray(str(path), f"its name does not say whose work it is. {ASK}")
        elif path.suffix.lower() == ".zip" and _has_several_owners(listing, lab_names):
            cause = "it may hold several students' work. Unzip it, or name one with --student ID."
            yield Stray(str(path), cause)
        else:
            yield File(Sender(_stem(path)), path.name, path)
    except (BadArchive, OSError) as error:
        stop_if_disk_is_full(error)
        yield Stray(str(path), f"{error}. Get the file again, or unzip it and collect the folder.")


def stop_if_disk_is_full(error: Exception) -> None:
    """Any other fault stops only one student."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        raise CourseError("The disk is full. Nothing is lost: make room, and collect again.")


def _from_lms(path: Path) -> tuple[Sender, str] | None:
    """Moodle's name may be on a folder above the file."""
    return parse(path.absolute().as_posix())


def _folder(
    folder: Path, lab_names: list[str], student: str | None, scratch: Path
) -> Iterator[File | Stray]:
    files = files_under(folder)
    if _is_download([path.absolute().as_posix() for path in files.values()]):
        for path in files.values():
            named = _from_lms(path)
            yield File(*named, path) if named else Stray(str(path), f"it names no student. {ASK}")
    elif student:
        yield from (File(Sender(student), name, path) for name, path in files.items())
    else:
        for child in sorted(p for p in folder.iterdir() if not IS_CLUTTER(p.name)):
            if child.is_symlink():
                yield Stray(str(child), "it is a link. Collect what it points to.")
            elif not child.is_dir():
                yield from sort_out(child, lab_names, None, scratch)
            elif any(map(_is_work, files_under(child))) and not names_nobody(child.name, lab_names):
                yield from _folder(child, lab_names, child.name, scratch)
            else:
                yield Stray(str(child), f"it does not look like one student's folder. {ASK}")


def _download(path: Path, made: int, scratch: Path) -> list[File | Stray]:
    """All or nothing: half of a student's files must not pass for an attempt."""
    found: list[File | Stray] = []
    unpacked = Path(tempfile.mkdtemp(dir=scratch))
    for index, (name, content) in enumerate(entries(path)):
        if named := parse(str(name)):
            sender, own_name = named
            if sender.system == "moodle":  # its names do not say which attempt this is
                sender = replace(sender, order=made)
            (unpacked / str(index)).write_bytes(content)
            found.append(File(sender, own_name, unpacked / str(index), path))
        else:
            found.append(Stray(f"{path}/{name}", f"it names no student. Unzip it. {ASK}"))
    return found


def _listing(path: Path, student: str | None) -> dict[str, int]:
    """The names in a zip, each with its date as a number."""
    try:
        with ZipFile(path) as archive:
            # A download that was cut short may pass for the last student's zip inside it.
            if min((entry.header_offset for entry in archive.infolist()), default=0):
                raise BadZipFile
            return {
                entry.filename: int("".join(f"{part:02}" for part in entry.date_time))
                for entry in archive.infolist()
                if not entry.is_dir() and not any(map(IS_CLUTTER, entry.filename.split("/")))
            }
    except DAMAGE as error:
        if student:
            return {}  # it is kept, and grading says that it needs attention
        raise BadArchive("the zip is damaged or incomplete") from error


def _is_download(names: Collection[str]) -> bool:
    """A student's own data_2027_11_x.csv looks like Canvas's, so work decides, by majority."""
    work = [name for name in names if _is_work(name)] or list(names)
    return bool(work) and 2 * sum(parse(name) is not None for name in work) >= len(work)


def _is_work(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in WORK | DOCUMENTS


def _stem(path: PurePath) -> str:
    return path.stem.removesuffix("_hand_in")


def _has_several_owners(names: Collection[str], lab_names: list[str]) -> bool:
    work = [PurePosixPath(name) for name in names if _is_work(name)]
    return len({(p.parent, names_nobody(p.stem, lab_names) or _stem(p)) for p in work}) > 1

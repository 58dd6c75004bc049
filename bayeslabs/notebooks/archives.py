"""Reading zip files that anyone may have made."""

import re
import stat
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import translate
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from bayeslabs.files import CLUTTER

MB = 1_000_000
CLASS_BYTES = 4_000 * MB
STUDENT_BYTES = 100 * MB
ENTRY_BYTES = 1_000 * MB  # higher, so that one student's large upload does not stop the class
MAX_ENTRIES = 50_000

IS_CLUTTER = re.compile("|".join(map(translate, CLUTTER))).match
ENCRYPTED, UTF8_NAME = 0x1, 0x800  # bits of an entry's flags
DAMAGE = (BadZipFile, EOFError, NotImplementedError, OSError, ValueError, zlib.error)


class BadArchive(ValueError):
    """The message is the cause, without the archive's name."""


def entries(
    zip_file: Path | BinaryIO,
    max_bytes: int = CLASS_BYTES,
    max_entries: int = MAX_ENTRIES,
    max_file_bytes: int = ENTRY_BYTES,
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Each file's name and content. The whole directory is checked before the first is read."""
    try:
        with ZipFile(zip_file) as archive:
            files = _files(archive)
            if len(files) > max_entries:
                raise BadArchive(f"the zip holds more than {max_entries:,} files")
            if sum(entry.file_size for _, entry in files) > max_bytes:
                raise BadArchive(f"the zip unpacks to more than {max_bytes / MB:,g} MB")
            for name, entry in files:
                if entry.flag_bits & ENCRYPTED:
                    raise BadArchive(f"{name} in the zip is protected by a password")
                if entry.file_size > max_file_bytes:
                    raise BadArchive(f"{name} in the zip is over {max_file_bytes / MB:,g} MB")
                # zipfile puts no bound on what the other methods unpack to.
                if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise BadArchive(f"{name} in the zip is compressed by an unusual method")
            for name, entry in files:
                with archive.open(entry) as file:
                    # Asking for a size keeps an entry that understates its own from filling memory.
                    content = file.read(entry.file_size + 1)
                yield name, content
    except BadArchive:
        raise
    except DAMAGE as error:
        raise BadArchive(f"the zip is damaged or incomplete ({error})") from error


def _files(archive: ZipFile) -> list[tuple[PurePosixPath, ZipInfo]]:
    files = []
    for entry in archive.infolist():
        text = _name(entry)
        name = PurePosixPath(text)
        if name.is_absolute() or ".." in name.parts or PureWindowsPath(text).is_absolute():
            raise BadArchive(f"{name} in the zip points outside its folder")
        is_file = name.parts and not text.endswith("/")
        is_link = stat.S_ISLNK(entry.external_attr >> 16)
        if is_file and not is_link and not any(map(IS_CLUTTER, name.parts)):
            files.append((name, entry))
    # A virtual environment is clutter under any name.
    environments = {name.parent for name, _ in files if name.name == "pyvenv.cfg"}
    environments.discard(PurePosixPath())
    return [(name, entry) for name, entry in files if environments.isdisjoint(name.parents)]


def _name(entry: ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name.replace("\\", "/"))

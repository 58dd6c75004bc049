"""A submission's folder: every attempt under _collected/, and the one that counts at the top.

Files are copied in before the receipt names them, and the top is cleared only after that, so a
killed run loses nothing.
"""

import io
import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath

from bayeslabs.collect.sources import File
from bayeslabs.files import (
    COLLECTED,
    FOR_EXCHANGE,
    files_under,
    fingerprint,
    submitted_files,
    write_whole,
)
from bayeslabs.notebooks.archives import entries
from bayeslabs.notebooks.reading import Unreadable, notebooks_in
from bayeslabs.store.receipt import Attempt, Receipt

# These mean something to nbgrader or to us, so a student's own never reach the top.
RESERVED = {*FOR_EXCHANGE, "feedback", COLLECTED}


def file_attempts(folder: Path, attempts: list[list[File]], notebooks: list[str]) -> str:
    """Add the attempts that are new, and lay out the latest. Returns what happened."""
    before = receipt = Receipt.read(folder) or Receipt()
    for files in attempts:
        receipt, name = _add(folder, receipt, files)
    if receipt != before:
        receipt.write(folder)
    causes = []
    if not (receipt.laid_out and _top(folder)):
        causes = _lay_out(folder, folder / COLLECTED / receipt.current, notebooks)
        replace(receipt, laid_out=fingerprint(submitted_files(folder))).write(folder)
    outcome = f"{name}, {'collected before' if receipt == before else 'new'}"
    if name != receipt.current:
        return f"{outcome}; {receipt.current} is later and still counts"
    return "; ".join([outcome + (", late" if receipt.late else ""), *causes])


def _add(folder: Path, receipt: Receipt, files: list[File]) -> tuple[Receipt, str]:
    used: set[str] = set()
    paths = {_unique(file.name, used): file.path for file in files}
    newest = max((file.sender for file in files), key=lambda sender: sender.order)
    # Canvas shows feedback under the name of the file that it answers, so a web page suits best.
    pages = [file.sender.prefix for file in files if file.name.lower().endswith(".html")]
    prefix = next(filter(None, pages), newest.prefix)
    digest = fingerprint(dict(sorted(paths.items())), prefix)
    for name, known in receipt.attempts.items():
        if known.fingerprint == digest:
            return receipt, name

    rival = receipt.newest(newest.system)
    wins = not (rival and 0 < newest.order < rival.order)
    if wins:
        receipt = _keep_other_work(folder, receipt)
    staging = _staging(folder)
    for name, path in paths.items():
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, staging / name)
    attempt = Attempt(digest, newest.system, prefix, newest.late, newest.order)
    receipt, name = _settle(staging, receipt, attempt)
    return (replace(receipt, current=name, laid_out="") if wins else receipt), name


def _keep_other_work(folder: Path, receipt: Receipt) -> Receipt:
    """What the exchange or the instructor put at the top becomes an attempt of its own."""
    digest = fingerprint(submitted_files(folder))
    half_laid_out = receipt.current and not receipt.laid_out
    if half_laid_out or digest == receipt.laid_out or not _top(folder):
        return receipt
    staging = _staging(folder)
    shutil.copytree(folder, staging, symlinks=True, ignore=shutil.ignore_patterns(COLLECTED))
    return _settle(staging, receipt, Attempt(f"found {digest}"))[0]


def _top(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if path.name != COLLECTED]


def _staging(folder: Path) -> Path:
    staging = folder / COLLECTED / ".partial"
    if staging.parent.is_symlink():
        staging.parent.unlink()
    shutil.rmtree(staging, ignore_errors=True)
    return staging


def _settle(staging: Path, receipt: Receipt, attempt: Attempt) -> tuple[Receipt, str]:
    """Give `staging` the next free number, unless a killed run left the same files there."""
    for number in count(1):
        home = staging.with_name(f"attempt-{number}")
        if home.name in receipt.attempts:
            continue
        if not home.exists():
            staging.rename(home)
            break
        if fingerprint(files_under(home)) == fingerprint(files_under(staging)):
            shutil.rmtree(staging)
            break
    return replace(receipt, attempts={**receipt.attempts, home.name: attempt}), home.name


def _lay_out(folder: Path, attempt: Path, notebooks: list[str]) -> list[str]:
    """Replace the top with `attempt`, ready for grading. Returns what could not be read."""
    for path in _top(folder):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    found, causes, used = [], [], set[str]()
    for name, path in files_under(attempt).items():
        content = path.read_bytes()
        try:
            inside = notebooks_in(name, content)
        except Unreadable as error:
            inside = []
            causes.append(f"{name} is unreadable: {error}")
        if not inside:
            _write(folder, [(name, content)], used)
            continue
        originals = {name: content}
        if inside[0][0] != name:  # a zip
            originals = {f"{name}/{inner}": data for inner, data in entries(io.BytesIO(content))}
            _write(folder, _data_files(name, originals, [shown for shown, _ in inside]), used)
        for shown, notebook in inside:
            original = originals.get(shown, b"")
            is_json = b"{" in original[:8]
            found.append((shown, original if is_json else json.dumps(notebook, indent=1).encode()))
    names = [f"{PurePosixPath(shown).stem}.ipynb" for shown, _ in found]
    if len(found) == len(notebooks) == 1:
        names = [f"{notebooks[0]}.ipynb"]
    _write(folder, zip(names, (content for _, content in found), strict=True), used)
    return causes if found or causes else ["no notebook among the files"]


def _data_files(
    archive: str, files: dict[str, bytes], notebooks: list[str]
) -> Iterator[tuple[str, bytes]]:
    """The rest of a zip, placed as the notebook in it saw them."""
    home = f"{PurePosixPath(notebooks[0]).parent}/"
    for name, content in files.items():
        if not any(f"{notebook}/".startswith(f"{name}/") for notebook in notebooks):
            yield name.removeprefix(home if name.startswith(home) else f"{archive}/"), content


def _write(folder: Path, files: Iterable[tuple[str, bytes]], used: set[str]) -> None:
    for name, content in files:
        if not RESERVED & set(name.casefold().split("/")):
            write_whole(folder / _unique(name, used), content)


def _unique(name: str, used: set[str]) -> str:
    """`name`, changed only if it is taken on any disk, too long, or leads out of its folder."""
    path = PurePosixPath(*(part if part.strip(".") else "_" for part in name.split("/")))
    stem = path.stem.encode(errors="replace")[:200].decode(errors="ignore")
    free = path.with_name(stem + path.suffix[:10])
    for number in count(2):
        if str(free).casefold() not in used:
            break
        free = path.with_name(f"{stem} ({number}){path.suffix[:10]}")
    used.add(str(free).casefold())
    return str(free)

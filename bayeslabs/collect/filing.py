"""A submission's folder: every attempt under _collected/, and the one that counts at the top.

Files are copied in before the receipt names them, and the top is cleared only after that, so a
killed run loses nothing.
"""

import filecmp
import io
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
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
# nbgrader stops before it calls us unless something at the top is named like a notebook.
PLACEHOLDER = "no notebook.ipynb"


def file_attempts(
    folder: Path, attempts: list[list[File]], notebooks: list[str], copy: Receipt | None
) -> tuple[Receipt, str]:
    """Add the attempts that are new, and lay out the latest. Also returns what happened."""
    before = receipt = Receipt.read(folder, copy) or Receipt()
    if not (folder / COLLECTED / receipt.current).is_dir():  # cleared away; the numbering goes on
        receipt = Receipt(receipt.attempts)
    for files in attempts:
        receipt, name = _add(folder, receipt, files)
    is_new = receipt.attempts.keys() != before.attempts.keys()
    if receipt != before:
        receipt.write(folder)
    causes = []
    if not (receipt.laid_out and _top(folder)):
        causes = _lay_out(folder, folder / COLLECTED / receipt.current, notebooks)
        work = fingerprint(submitted_files(folder))
        attempt = {receipt.current: replace(receipt.current_attempt, laid_out=work)}
        receipt = Receipt(receipt.attempts | attempt, receipt.current, work)
        receipt.write(folder)
    if not any(folder.glob("*.ipynb")):
        (folder / PLACEHOLDER).mkdir()  # an empty folder is no part of the work
    outcome = f"{name}, {'new' if is_new else 'collected before'}"
    if name != receipt.current:
        return receipt, f"{outcome}; {receipt.current} is later and still counts"
    return receipt, "; ".join(
        [outcome + (", late" if receipt.current_attempt.late else ""), *causes]
    )


def _add(folder: Path, receipt: Receipt, files: list[File]) -> tuple[Receipt, str]:
    paths, attempt = _as_an_attempt(files)
    rival = receipt.newest(attempt.system)
    wins = not (receipt.current and rival and _is_older(attempt, rival))
    for name, known in reversed(receipt.attempts.items()):
        if known.fingerprint == attempt.fingerprint:
            is_later = wins and attempt.order > (rival.order if rival else 0)
            if attempt.system == "moodle" and is_later and known != rival:
                break  # by the download's date, the student has gone back to these files
            if not (home := folder / COLLECTED / name).is_dir():
                _staged(folder, paths).rename(home)
                receipt = replace(receipt, current=name, laid_out="") if wins else receipt
            seen = replace(known, order=max(known.order, attempt.order))
            return replace(receipt, attempts={**receipt.attempts, name: seen}), name

    if wins:
        receipt = _keep_other_work(folder, receipt)
    receipt, name = _settle(_staged(folder, paths), receipt, attempt)
    return (replace(receipt, current=name, laid_out="") if wins else receipt), name


def _as_an_attempt(files: list[File]) -> tuple[dict[str, Path], Attempt]:
    """The files by name. One that several members of a group handed in is taken once."""
    files, kept = sorted(files, key=lambda file: file.sender.order), list[File]()
    # Canvas shows feedback under the name of the file that it answers, so a web page suits best.
    prefixes = {}
    for file in sorted(files, key=_is_a_page):
        prefixes[file.sender.student] = file.sender.prefix
    for file in files:
        others = (other for other in kept if other.sender.student != file.sender.student)
        if not any(filecmp.cmp(file.path, other.path, shallow=False) for other in others):
            kept.append(file)
    used: set[str] = set()
    paths = {_unique(file.name, used): file.path for file in kept}
    newest = max((file.sender for file in kept), key=lambda sender: sender.order)
    prefix = prefixes.pop(newest.student)
    partners = tuple(sorted(filter(None, prefixes.values())))
    digest = fingerprint(dict(sorted(paths.items())), prefix + "".join(partners))
    now = datetime.now(UTC)
    attempt = Attempt(digest, newest.system, prefix, newest.late, newest.order, partners, now)
    is_from_one = all(file.sender.student == newest.student for file in kept)
    all_sent_all = len(files) == len(kept) * (len(partners) + 1)
    is_duplicated = bool(partners) and is_from_one and all_sent_all
    attempt = replace(attempt, is_duplicated=is_duplicated, first_order=newest.order)
    if download := kept[-1].download:
        attempt = replace(attempt, downloaded=datetime.fromtimestamp(download.stat().st_mtime, UTC))
    return paths, attempt


def _is_a_page(file: File) -> bool:
    return bool(file.sender.prefix) and file.name.lower().endswith(".html")


def _is_older(attempt: Attempt, rival: Attempt) -> bool:
    if attempt.number != rival.number and len(attempt.partners) == len(rival.partners):
        return attempt.number < rival.number
    return 0 < attempt.order < rival.order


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
    """The exchange's own files stay, or it would collect over this work and return no feedback."""
    return [path for path in folder.glob("*") if path.name not in (COLLECTED, *FOR_EXCHANGE)]


def _staging(folder: Path) -> Path:
    staging = folder / COLLECTED / ".partial"
    if staging.parent.is_symlink():
        staging.parent.unlink()
    shutil.rmtree(staging, ignore_errors=True)
    return staging


def _staged(folder: Path, paths: dict[str, Path]) -> Path:
    staging = _staging(folder)
    for name, path in paths.items():
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, staging / name)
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
    name = re.sub(r'[<>:"|?*\\]', "_", name)  # Windows allows none of these
    path = PurePosixPath(*(part if part.strip(".") else "_" for part in name.split("/")))
    stem = path.stem.encode(errors="replace")[:200].decode(errors="ignore")
    free = path.with_name(stem + path.suffix[:10])
    for number in count(2):
        if str(free).casefold() not in used:
            break
        free = path.with_name(f"{stem} ({number}){path.suffix[:10]}")
    used.add(str(free).casefold())
    return str(free)

"""Our two tables in nbgrader's gradebook, so that one backup is whole.

A record is one of the model's dataclasses as JSON, under its class's name. A file is stored once,
under its digest.
"""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TypeVar

import msgspec
import sqlalchemy as sql
from nbgrader.api import Gradebook
from sqlalchemy import Column, delete, insert, select, update
from sqlalchemy.schema import CreateIndex, CreateTable

from bayeslabs import CourseError
from bayeslabs.files import CHECKS, digest

FORMAT = 2
Kind = TypeVar("Kind")

RECORDS = sql.Table(
    "bayeslabs_record",
    sql.MetaData(),
    Column("number", sql.Integer, primary_key=True),
    Column("kind", sql.String(40)),
    Column("lab", sql.String(128)),
    Column("student", sql.String(128)),  # empty for the whole class
    Column("slot", sql.String(200)),  # a later record in the same slot replaces this one
    Column("format", sql.Integer),
    Column("body", sql.Text),
    sql.Index("bayeslabs_record_owner", "kind", "lab", "student"),
    sqlite_autoincrement=True,
)
FILES = sql.Table(
    "bayeslabs_file",
    RECORDS.metadata,
    Column("digest", sql.String(64), primary_key=True),
    Column("content", sql.LargeBinary),
)


@dataclass(frozen=True)
class Ledger:
    gradebook: Gradebook

    def exists(self) -> bool:
        return bool(sql.inspect(self.gradebook.db.connection()).has_table(RECORDS.name))

    def lock(self) -> None:
        """Wait for other writers, and keep them out until the transaction ends."""
        run = self.gradebook.db.execute
        if not self.exists():
            run(CreateTable(FILES, if_not_exists=True))
            run(CreateTable(RECORDS, if_not_exists=True))
            for index in RECORDS.indexes:
                run(CreateIndex(index, if_not_exists=True))
        run(update(RECORDS).where(RECORDS.c.number == 0).values(number=0))

    def read(
        self, kind: type[Kind], lab: str, students: Collection[str] | None = None
    ) -> dict[str, list[Kind]]:
        """Each student's records of one kind, oldest first. The class's are under ""."""
        query = select(RECORDS.c.student, RECORDS.c.format, RECORDS.c.body)
        query = query.filter_by(kind=kind.__name__, lab=lab).order_by(RECORDS.c.number)
        if students is not None:
            query = query.where(RECORDS.c.student.in_(students))
        found, decoder = defaultdict(list), msgspec.json.Decoder(kind)
        for student, written_as, body in self.gradebook.db.execute(query):
            if written_as > FORMAT:
                raise CourseError("A newer bayeslabs wrote this gradebook. Upgrade this one.")
            found[student].append(decoder.decode(body))
        return found

    def add(self, record: object, lab: str, student: str = "", slot: str = "") -> None:
        owner = {"kind": type(record).__name__, "lab": lab, "student": student, "slot": slot}
        if slot:
            self.gradebook.db.execute(delete(RECORDS).filter_by(**owner))
        body = msgspec.json.encode(record).decode()
        self.gradebook.db.execute(insert(RECORDS), {**owner, "format": FORMAT, "body": body})

    def last_change(self, kinds: Iterable[type], lab: str) -> int:
        """A number that rises whenever a record of these kinds is added for the class."""
        query = select(sql.func.max(RECORDS.c.number)).filter_by(lab=lab, student="")
        query = query.where(RECORDS.c.kind.in_([kind.__name__ for kind in kinds]))
        return self.gradebook.db.scalar(query) or 0

    def latest_changes(self, lab: str, after: int) -> dict[str, int]:
        """The number of each student's last record, if it is above `after`."""
        query = select(RECORDS.c.student, sql.func.max(RECORDS.c.number)).filter_by(lab=lab)
        query = query.where(RECORDS.c.number > after).group_by(RECORDS.c.student)
        return dict(self.gradebook.db.execute(query).all())

    def keep(self, files: dict[str, bytes]) -> dict[str, str]:
        """Store files, and return each name with its digest."""
        digests = {name: digest(content) for name, content in files.items()}
        query = select(FILES.c.digest).where(FILES.c.digest.in_(digests.values()))
        stored = set(self.gradebook.db.scalars(query))
        new = {digests[name]: files[name] for name in files if digests[name] not in stored}
        for key, content in new.items():
            row = {"digest": key, "content": zlib.compress(content, level=1)}
            self.gradebook.db.execute(insert(FILES), row)
        return digests

    def keep_release(self, files: dict[str, bytes]) -> dict[str, str]:
        """An ordinary assignment's data stay in source/, where nbgrader takes them from."""
        kept = {name: files[name] for name in files if CHECKS in files or name.endswith(".ipynb")}
        return {name: digest(content) for name, content in files.items()} | self.keep(kept)

    def files(self, digests: Iterable[str]) -> dict[str, bytes]:
        found = self.gradebook.db.execute(select(FILES).where(FILES.c.digest.in_(set(digests))))
        return {key: zlib.decompress(content) for key, content in found}

    def discard(self, digests: Iterable[str]) -> None:
        self.gradebook.db.execute(delete(FILES).where(FILES.c.digest.in_(set(digests))))

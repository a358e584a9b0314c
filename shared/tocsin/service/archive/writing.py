"""Writing one round of a tenant's history to the archive.

A file is written before the store is told so. A crash in between writes its records again, perhaps
in a file with a wider range, and every reader passes over what it has already seen.
"""

from bisect import bisect_right
from dataclasses import dataclass
from operator import itemgetter

from tocsin.archive import layout, lines
from tocsin.archive.files import Files
from tocsin.computing import giving_way
from tocsin.model import position
from tocsin.model.erasure import is_stub
from tocsin.model.position import Position
from tocsin.model.settings import MIB
from tocsin.model.time import DAY, Millis
from tocsin.model.transient import has_transient_payload
from tocsin.service.archive import firing_view
from tocsin.service.archive.reading import Reader
from tocsin.service.context import Tocsin
from tocsin.store import log
from tocsin.store.archive import LaterVerdict, Waiting, Written
from tocsin.store.log import log_texts
from tocsin.store.outbox import firings

_FILE_BYTES = 4 * MIB
_FIRINGS_AT_ONCE = 500

_Line = tuple[Position, str]
"""What it is filed by, and its text."""


@dataclass(frozen=True)
class Writer:
    tocsin: Tocsin
    tenant: str
    files: Files
    written: Written
    """Is told of each part as soon as it is safe."""

    def write(self, waiting: Waiting) -> None:
        if waiting.through != waiting.after:
            self._write_events(waiting.after, waiting.through)
        self._write_verdicts(waiting.verdicts)
        self._write_firings(waiting.firings)

    def _write_events(self, after: Position, through: Position) -> None:
        store, tenant = self.tocsin.store, self.tenant
        # Verdicts first: if the byte limit drops a batch in between, its events go missing too.
        verdicts = log.verdicts(store, tenant, after, through)
        texts = log_texts.read_range(store, tenant, after, through)
        of_events = [
            (at, lines.event_line(at, text, verdicts[at].values() if at in verdicts else ()))
            for at, text in giving_way(texts)
        ]
        del texts
        self._write_by_day("events", of_events)
        self.written.through = through

    def _write_verdicts(self, members: list[str]) -> None:
        archived, of_verdicts = Reader(self.tocsin.store, self.files, self.tenant), []
        for given_at, row in map(LaterVerdict.of, members):
            # A reason can quote a key from the payload, so it is kept only as its event is.
            event = log.get(self.tocsin.store, self.tenant, row.position)
            event = event or archived.event(row.position)
            if event and "transient" not in event:
                is_withheld = has_transient_payload(event) or is_stub(event)
                line = lines.later_verdict_line(given_at, row, is_withheld=is_withheld)
                of_verdicts.append((row.position, line))
        self._write_by_day("verdicts", of_verdicts)
        self.written.verdicts = members

    def _write_firings(self, finished: list[tuple[str, Millis]]) -> None:
        of_firings, count, size = [], 0, 0
        while count < len(finished) and size < _FILE_BYTES:
            some = finished[count : count + _FIRINGS_AT_ONCE]
            read = firings.read(self.tocsin.store, self.tenant, [one for one, _ in some])
            count += len(read)
            for (_, time), stored in giving_way(zip(some, read, strict=False)):
                if stored and stored.record.status not in ("queued", "started"):
                    line = lines.firing_line(firing_view.show(stored), stored.record, time)
                    of_firings.append((f"{time}-0", line))
                    size += len(line)
        self._write_by_day("firings", of_firings)
        self.written.firings = finished[:count]
        self.written.has_more |= count < len(finished)

    def _write_by_day(self, table: layout.Table, in_order: list[_Line]) -> None:
        while in_order:
            day = _day_of(in_order[0])
            count = bisect_right(in_order, day, key=_day_of)
            of_day, in_order = in_order[:count], in_order[count:]
            content = lines.pack(map(itemgetter(1), of_day))
            name = layout.file_name(table, self.tenant, of_day[0][0], of_day[-1][0], content)
            self.files.write(name, content)
            oldest = self.written.oldest_day
            self.written.oldest_day = day if oldest is None else min(day, oldest)


def _day_of(line: _Line) -> Millis:
    return position.arrival(line[0]) // DAY * DAY

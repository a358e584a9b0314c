"""One order's story among a million archived events, and erasing one customer from them."""

import os
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.bench.archive_search import FILES_IN_A_DAY, IN_A_FILE, beside_duckdb
from tests.bench.figures import Figure, times_compared
from tests.bench.orders import order
from tests.bench.rig import new_rig
from tests.bench.timing import pooled
from tocsin.archive import layout, lines
from tocsin.archive.folder import Folder
from tocsin.engine.own_events import about_firing
from tocsin.model.erasure import ErasureRequest
from tocsin.model.json import to_text
from tocsin.model.records import FiringRecord, VerdictRecord
from tocsin.model.story import StoryRequest
from tocsin.model.time import DAY, rfc3339
from tocsin.service.admin.stories import erasures, stories
from tocsin.service.archive.firing_view import show
from tocsin.service.context import Tocsin
from tocsin.service.erasures.work import erase_and_archive
from tocsin.store.outbox.firings import StoredFiring

FILES = {"large": int(os.environ.get("BENCH_FILES", "250")), "small": 3}
FIRES_EVERY = 20
ROUNDS = 6
WANTED = "order-0000017"
"""It is in the first file, so no query can leave out a day."""


def fill(files: Folder, tenant: str, began: int) -> None:
    """One event in 20 has fired, and has its firing and its outcome."""
    bodies = [to_text(order(number) | {"id": "e"})[1:] for number in range(IN_A_FILE)]
    for number in range(FILES[tenant]):
        start, events, firings = began + number * DAY // FILES_IN_A_DAY, [], []
        for offset, body in enumerate(bodies):
            at, serial, verdicts = f"{start + offset}-0", number * IN_A_FILE + offset, []
            head = f'{{"position":"{at}","tenantid":"{tenant}",'
            sent = f'"specversion":"1.0","time":"{rfc3339(start)}","subject":"Order-{serial:07}",'
            text = head + sent + body
            if offset % FIRES_EVERY == 17:
                firing = FiringRecord(
                    id=f"{tenant}-{serial:032x}",
                    status="succeeded",
                    target="ship",
                    target_type="workflow",
                    created_at=start,
                    trigger="ship",
                    chain="ship",
                    event_position=at,
                )
                verdicts = [VerdictRecord(at, "ship", "uid", "fired", "", firing.id)]
                shown = show(StoredFiring(firing, order(offset)["data"], {}))
                firings.append(lines.firing_line(shown, firing, start))
            elif offset % FIRES_EVERY == 18:
                text = head + to_text(about_firing("workflow.completed", firing, start))[1:]
            events.append(lines.event_line(at, text, verdicts))
        for table, found in (("events", events), ("firings", firings)):
            content = lines.pack(found)
            files.write(layout.file_name(table, tenant, f"{start}-0", at, content), content)


def story(tocsin: Tocsin) -> None:
    found = stories.start(tocsin, "large", StoryRequest(value=WANTED))
    while found.status == "running":
        time.sleep(0.02)
        found = stories.get(tocsin, "large", found.id, None, 100)
    assert [len(item.firings) for item in found.items] == [1, 0]


def erase(tocsin: Tocsin, tenant: str, folder: Path) -> tuple[int, int]:
    """Returns how many files it replaced, and the most memory that it took."""

    def times_written() -> set[tuple[Path, int]]:
        paths = folder.glob(f"*/tenant={tenant}/day=*/*")
        return {(path, path.stat().st_mtime_ns) for path in paths}

    before = times_written()
    tracemalloc.start()
    receipt = erasures.start(tocsin, tenant, ErasureRequest(value=WANTED))
    while receipt.status == "running":
        erase_and_archive(tocsin, tenant)
        receipt = erasures.get(tocsin, tenant, receipt.id)
        assert receipt.error is None
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (receipt.events, receipt.firings, receipt.files) == (2, 1, 2)
    return len(times_written() - before), peak


class Sample(NamedTuple):
    story_beside_duckdb: list[list[float]]
    files_rewritten: int
    small_peak: int
    large_peak: int


def sample() -> Sample:
    with tempfile.TemporaryDirectory() as folder, new_rig() as rig:
        tocsin = Tocsin.of(replace(rig.tocsin.settings, archive_url=Path(folder).as_uri()))
        for tenant in FILES:
            fill(Folder(Path(folder)), tenant, (tocsin.store.local_time() // DAY - 30) * DAY)
        times = beside_duckdb(ROUNDS, lambda: story(tocsin), folder)
        _, small_peak = erase(tocsin, "small", Path(folder))
        rewritten, large_peak = erase(tocsin, "large", Path(folder))
        tocsin.store.close()
    return Sample(times, rewritten, small_peak, large_peak)


def figures(samples: list[Sample]) -> list[Figure]:
    times, rewritten, small_peaks, large_peaks = zip(*samples, strict=True)
    ours, bare = pooled(times)
    written, small, large = max(rewritten), median(small_peaks), median(large_peaks)
    among = f"{FILES['large'] * IN_A_FILE:,} archived"
    peaks = f"{large / 2**20:.1f} and {small / 2**20:.1f} MiB"
    return [
        times_compared(f"A story among {among} / bare DuckDB", ours, bare, at_most=3),
        Figure(
            "Files that an erasure rewrites / that hold it",
            written / 2,
            f"{written} of {2 * FILES['large']}",
            at_most=1,
        ),
        Figure(f"An erasure's memory, among {among} / 12,000", large / small, peaks, at_most=1.25),
    ]

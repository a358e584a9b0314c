"""One event among a million archived ones: by its text, beside DuckDB alone, and by position."""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb

from tests.bench.figures import Figure, times_compared
from tests.bench.orders import order
from tests.bench.rig import new_rig
from tests.bench.timing import alternate, seconds
from tocsin.archive import layout, lines
from tocsin.archive.folder import Folder
from tocsin.model.json import to_text
from tocsin.model.search import SearchRequest
from tocsin.model.time import DAY
from tocsin.service.admin.history import searches
from tocsin.service.archive.history import History
from tocsin.service.context import Tocsin

IN_A_FILE = 4_000
FILES = {"large": 250, "small": 3}
FILES_IN_A_DAY = 10


def fill(files: Folder, began: int) -> dict[str, str]:
    """Returns, for each tenant, the position of an event in the middle."""
    bodies = [to_text(order(number) | {"id": "e"})[1:] for number in range(IN_A_FILE)]

    def write(tenant: str, number: int) -> str:
        start = began + number * DAY // FILES_IN_A_DAY
        positions = [f"{start + offset}-0" for offset in range(IN_A_FILE)]
        texts = (
            f'{{"position":"{at}","subject":"Order-{number * IN_A_FILE + n:07}",{bodies[n]}'
            for n, at in enumerate(positions)
        )
        content = lines.pack(map(lines.event_line, positions, texts, [()] * IN_A_FILE))
        files.write(layout.file_name("events", tenant, positions[0], positions[-1], b""), content)
        return positions[IN_A_FILE // 2]

    with ThreadPoolExecutor(2) as pool:
        return {
            tenant: list(pool.map(write, [tenant] * count, range(count)))[count // 2]
            for tenant, count in FILES.items()
        }


def search(tocsin: Tocsin) -> None:
    found = searches.start(tocsin, "large", SearchRequest(q="order-0000017"))
    while found.status == "running":
        time.sleep(0.02)
        found = searches.get(tocsin, "large", found.id, None, 100)
    assert [event["subject"] for event in found.items] == ["Order-0000017"]


def bare_query(folder: str) -> None:
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        sql = "SELECT json FROM read_ndjson_objects(?) WHERE contains(lower(json), 'order-0000017')"
        files = f"{folder}/events/tenant=large/*/*.gz"
        assert len(database.execute(sql, [files]).fetchall()) == 1


def beside_duckdb(rounds: int, work: Callable[[], None], folder: str) -> list[list[float]]:
    """In processor time, since the system sometimes leaves both of DuckDB's threads on one core."""
    sides = work, partial(bare_query, folder)
    timed = (partial(seconds, side, time.process_time) for side in sides)
    return alternate(rounds, *timed, warm_up=False)


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, new_rig() as rig:
        tocsin = Tocsin.of(replace(rig.tocsin.settings, archive_url=Path(folder).as_uri()))
        middles = fill(Folder(Path(folder)), (tocsin.store.local_time() // DAY - 30) * DAY)

        def by_position(tenant: str) -> float:
            return seconds(lambda: History(tocsin, tenant).get(middles[tenant])["position"])

        large, small = alternate(300, lambda: by_position("large"), lambda: by_position("small"))
        ours, bare = beside_duckdb(11, lambda: search(tocsin), folder)
        tocsin.store.close()
    return [
        times_compared("One of a million archived, by text / bare DuckDB", ours, bare, at_most=2),
        times_compared("By position, of a million / of 12,000", large, small, at_most=1.25),
    ]

"""Store a history of the present schema, if there is none yet: python -m tests.live.store_history

A stored history is never replaced after a release. It stands for those that users keep, so every table has a row.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import jointdx
from jointdx.live.history.file import SCHEMA_VERSION
from tests.live.servers import Hook, until
from tests.live.watching import watching
from tests.signals import in_a_row, labelled_frames

STORED = Path(__file__).with_name("stored")
PERIOD_S = 1.28


def write_history(home):
    """The j1 of "arm" is pitted and repaired, and then its j2 cracks. No notice has been delivered."""
    frames, labels = labelled_frames()
    jointdx.train(frames, labels=labels).save(home / "arm.jdx")
    (home / "logs").mkdir()

    def log(name, *parts):
        in_a_row(*((label, count * PERIOD_S) for label, count in parts)).to_parquet(home / "part")
        (home / "part").rename(home / "logs" / name)
        until(lambda: (mark := service.history.file_marks("arm").get(name)) and mark.done)

    with Hook() as hook:
        hook.refusals += [503] * 1000
        robot = {"folder": "logs", "settle_s": 0, "period_s": PERIOD_S}
        with watching(home / "arm.jdx", home, alerts={"webhook": hook.url}, **robot) as service:
            log("before.parquet", ("j1:pitting", 3))
            service.monitor.repair("arm", "j1", "A new reducer")
            log("after.parquet", ("healthy", 1), ("j2:crack", 3))
            crack = service.notices[-1]["alert"]
            service.history.review_alert(crack, "confirmed", label="j2:crack", note="Seen at the teardown")
    return home / "history.sqlite"


if __name__ == "__main__" and not (out := STORED / f"history-{SCHEMA_VERSION}.sqlite").exists():
    with tempfile.TemporaryDirectory() as scratch, closing(sqlite3.connect(write_history(Path(scratch)))) as database:
        # One small file, with no log beside it.
        database.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024;")
        database.execute("VACUUM INTO ?", [str(out)])

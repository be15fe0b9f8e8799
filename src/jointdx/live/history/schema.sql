-- A change here, or to the keys of a JSON column, raises SCHEMA_VERSION in history_file.py and migrates older files.
-- Times are Unix time. stored_s is this computer's, so that retention doesn't depend on a robot's clock.

CREATE TABLE robots (
    robot TEXT PRIMARY KEY,
    until_s REAL,            -- the last row that was judged
    state TEXT NOT NULL      -- JSON. model: when the model was trained; follower: the baseline, and each joint's course;
                             -- unjudged: how far that alert has come; growth: alarmed joint -> distance, doubled
);

CREATE TABLE verdicts (
    robot TEXT NOT NULL,
    start_s REAL NOT NULL,
    stop_s REAL NOT NULL,
    status TEXT NOT NULL,
    label TEXT,
    confidence REAL,
    novelty REAL,
    joints TEXT,             -- JSON: joint -> distance from healthy
    stored_s REAL NOT NULL
);
CREATE INDEX verdicts_by_robot ON verdicts (robot, start_s);
CREATE INDEX verdicts_by_age ON verdicts (stored_s);

CREATE TABLE hours (
    robot TEXT NOT NULL,
    hour_s REAL NOT NULL,
    joint TEXT NOT NULL,
    total REAL NOT NULL,     -- of the joint's distances
    verdicts INTEGER NOT NULL,
    stored_s REAL NOT NULL,
    PRIMARY KEY (robot, hour_s, joint)
) WITHOUT ROWID;
CREATE INDEX hours_by_age ON hours (stored_s);

CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    robot TEXT,
    kind TEXT NOT NULL,
    joint TEXT,
    label TEXT,
    message TEXT NOT NULL,
    since_s REAL NOT NULL,
    raised_s REAL NOT NULL,
    simulated INTEGER NOT NULL,
    cleared_s REAL,
    cleared_by TEXT,
    review TEXT,
    review_label TEXT,
    note TEXT NOT NULL
);
CREATE UNIQUE INDEX one_open_alert ON alerts (ifnull(robot, ''), kind, ifnull(joint, '')) WHERE cleared_s IS NULL;
CREATE INDEX alerts_by_robot ON alerts (robot, raised_s);

CREATE TABLE signals (
    id INTEGER PRIMARY KEY,
    alert TEXT NOT NULL REFERENCES alerts ON DELETE CASCADE,
    start_s REAL NOT NULL,
    shows_it INTEGER NOT NULL,  -- this period's own verdict agreed with the alert
    diagnosis TEXT NOT NULL,    -- JSON, as diagnose --json prints it
    npz BLOB NOT NULL           -- a recording, as jointdx reads it
);
CREATE INDEX signals_by_alert ON signals (alert);

CREATE TABLE repairs (robot TEXT NOT NULL, at_s REAL NOT NULL, joint TEXT, note TEXT NOT NULL);

-- Written with the alert, and deleted once the receiver has it.
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, route TEXT NOT NULL, notice TEXT NOT NULL, stored_s REAL NOT NULL);

CREATE TABLE files (
    robot TEXT NOT NULL,
    name TEXT NOT NULL,
    head INTEGER NOT NULL,   -- a checksum of its first rows, which tells a file that grew from one that was replaced
    origin_s REAL NOT NULL,  -- the time given to its first row
    done TEXT,               -- its size and date when it was last read to the end
    PRIMARY KEY (robot, name)
);

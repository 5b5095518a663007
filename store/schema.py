"""The index's format. A change is a new script at the end of `MIGRATIONS`; released scripts never change."""

import sqlite3

APPLICATION_ID = 0x56544958  # "VTIX"

_FIRST = """
-- One pass over one source. A pass that replaces another stays hidden until it is finished.
CREATE TABLE ingests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    digest TEXT NOT NULL,
    stamp TEXT NOT NULL,
    settings TEXT NOT NULL,
    model TEXT NOT NULL,
    duration REAL NOT NULL,
    recorded_at REAL,
    utc_offset INTEGER,
    panorama INTEGER NOT NULL,
    segments INTEGER NOT NULL,
    segments_done INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('shown', 'hidden', 'discarded'))
);
CREATE INDEX ingests_by_source ON ingests (source);
CREATE INDEX ingests_unshown ON ingests (id) WHERE state != 'shown';

CREATE TABLE words (
    id INTEGER PRIMARY KEY,
    ingest_id INTEGER NOT NULL REFERENCES ingests,
    line_id INTEGER,
    term TEXT NOT NULL,
    free_term TEXT,
    text TEXT NOT NULL,
    read_as TEXT,
    listed INTEGER NOT NULL,
    doubtful INTEGER NOT NULL,
    confidence REAL NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    at REAL NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    polygon TEXT NOT NULL,
    path TEXT,
    latitude REAL,
    longitude REAL,
    bearing INTEGER,
    evidence BLOB NOT NULL
);
CREATE INDEX words_by_term ON words (term, ingest_id DESC, start, end, confidence);
CREATE INDEX words_by_free_term ON words (free_term, ingest_id DESC, start) WHERE free_term IS NOT NULL;
CREATE INDEX words_in_doubt ON words (term, confidence) WHERE doubtful;
CREATE INDEX words_by_time ON words (ingest_id, start);
CREATE INDEX words_by_place ON words (latitude, longitude, ingest_id) WHERE latitude IS NOT NULL;

-- Words that were on screen side by side. A word is in several lines if its neighbours changed.
CREATE TABLE lines (
    id INTEGER PRIMARY KEY,
    ingest_id INTEGER NOT NULL REFERENCES ingests,
    start REAL NOT NULL,
    end REAL NOT NULL,
    text TEXT NOT NULL,
    squash TEXT NOT NULL,
    word_ids TEXT NOT NULL
);
CREATE INDEX lines_by_ingest ON lines (ingest_id);
CREATE INDEX lines_by_end ON lines (ingest_id, end, start);
CREATE INDEX lines_by_length ON lines (ingest_id, end - start);
CREATE VIRTUAL TABLE trigrams USING fts5 (
    squash, content=lines, content_rowid=id, tokenize='trigram case_sensitive 1', columnsize=0
);
CREATE VIRTUAL TABLE trigram_places USING fts5vocab (trigrams, instance);

CREATE TABLE doubtful_terms (length INTEGER, term TEXT, PRIMARY KEY (length, term)) WITHOUT ROWID;
CREATE TABLE snapshots (word_id INTEGER PRIMARY KEY REFERENCES words, jpeg BLOB NOT NULL);
CREATE TABLE gaps (
    ingest_id INTEGER NOT NULL REFERENCES ingests,
    start REAL NOT NULL,
    end REAL NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (ingest_id, start)
) WITHOUT ROWID;

-- Where the camera went. `fixes` is JSON: [[seconds, latitude, longitude, heading], ...].
CREATE TABLE routes (
    ingest_id INTEGER PRIMARY KEY REFERENCES ingests,
    origin TEXT NOT NULL,
    fixes TEXT NOT NULL,
    view_degrees REAL NOT NULL
);

CREATE VIEW sources AS
SELECT id, source, kind, model, duration, datetime(recorded_at, 'unixepoch') AS recorded_utc,
    segments_done >= segments AS finished
FROM ingests WHERE state = 'shown';

CREATE VIEW sightings AS
SELECT w.id, i.source, w.text, coalesce(w.read_as, w.text) AS read_as, w.start, w.end, w.confidence, w.polygon,
    coalesce(l.text, w.text) AS line, w.listed, i.model, datetime(i.recorded_at + w.start, 'unixepoch') AS time_utc,
    w.latitude, w.longitude, w.bearing
FROM words w JOIN ingests i ON i.id = w.ingest_id LEFT JOIN lines l ON l.id = w.line_id
WHERE i.state = 'shown' AND w.text != '';
"""

MIGRATIONS = [_FIRST]


def migrate(connection: sqlite3.Connection) -> None:
    """Bring an index, or an empty file, to the current format. The caller holds the write lock."""
    import sqlite_utils  # Slow to import, and a search never needs it.

    migrations = sqlite_utils.Migrations("indexer")
    for version, script in enumerate(MIGRATIONS, 1):

        @migrations(name=f"format_{version}")
        def run(database: sqlite_utils.Database, script: str = script) -> None:
            for statement in script.split(";\n"):  # Its own `executescript` parts them in quadratic time.
                database.execute(statement)

    migrations.apply(sqlite_utils.Database(connection, execute_plugins=False))
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

const WATCHED_CHANGES: [table: string, event: 'INSERT' | 'UPDATE' | 'DELETE', isRewrite: boolean][] = [
  ['runs', 'UPDATE', false],
  ['runs', 'DELETE', true],
  ['connections', 'INSERT', false],
  ['connections', 'UPDATE', false],
  ['connections', 'DELETE', true],
  // A trigger on each new frame would slow ingest, which updates the run once in each transaction anyway.
  ['frames', 'UPDATE', true],
  ['frames', 'DELETE', true],
  ['observations', 'INSERT', false],
  ['observations', 'UPDATE', true],
  ['observations', 'DELETE', true],
];

/** These triggers are a part of the second migration. */
export const COUNTING_OF_REVISIONS = WATCHED_CHANGES.map(([table, event, isRewrite]) => {
  const run = `${event === 'INSERT' ? 'new' : 'old'}.${table === 'runs' ? 'id' : 'run_id'}`;
  return `CREATE TRIGGER ${table}_${event.toLowerCase()} AFTER ${event} ON ${table} BEGIN
  INSERT INTO revisions VALUES (${run}, 1, ${Number(isRewrite)})
    ON CONFLICT (run_id) DO UPDATE SET revision = revision + 1, rewrites = rewrites + excluded.rewrites;
END;
`;
}).join('');

/** A part of the third migration. Whoever changes a row through SQL means to, so that is no damage. */
export const CLEARING_OF_CHECKSUMS = ['connections', 'frames', 'observations']
  .flatMap((table) =>
    ['UPDATE', 'DELETE'].map(
      (event) => `CREATE TRIGGER ${table}_${event.toLowerCase()}_checksum AFTER ${event} ON ${table} BEGIN
  UPDATE checksums SET checksum = NULL WHERE run_id = old.run_id AND of_table = '${table}' AND checksum >= 0 AND last_id =
    (SELECT min(last_id) FROM checksums WHERE run_id = old.run_id AND of_table = '${table}' AND last_id >= old.id);
END;
`,
    ),
  )
  .concat(`CREATE TRIGGER runs_delete_internal AFTER DELETE ON runs BEGIN
  DELETE FROM checksums WHERE run_id = old.id;
  DELETE FROM clocks WHERE run_id = old.id;
END;
`)
  .join('');

/** Each entry takes a database from one `user_version` to the next. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  `
CREATE TABLE runs (
  id            INTEGER PRIMARY KEY,
  name          TEXT NOT NULL UNIQUE,
  started_at    REAL NOT NULL,     -- every time is in epoch milliseconds, with a fraction
  last_frame_at REAL
);
CREATE INDEX runs_by_start ON runs (started_at);
CREATE INDEX runs_by_last_frame ON runs (last_frame_at);

CREATE TABLE connections (
  id           INTEGER PRIMARY KEY,
  run_id       INTEGER NOT NULL REFERENCES runs,
  label        TEXT NOT NULL,      -- the id that the CLI, the library and exports show
  parent_id    INTEGER REFERENCES connections,
  protocol     TEXT NOT NULL,      -- acp or mcp
  name         TEXT NOT NULL,
  name_guessed INTEGER NOT NULL,   -- 1 if the tap had no --name
  command      TEXT,               -- a JSON array
  cwd          TEXT,
  url          TEXT,               -- the address of an HTTP server, masked
  mask         INTEGER NOT NULL,   -- 0 if recorded with --no-mask
  timed        INTEGER NOT NULL DEFAULT 1,    -- 0 if imported from a log without times
  started_at   REAL NOT NULL,
  ended_at     REAL,               -- NULL while live
  exit_code    INTEGER,            -- with signal also NULL, the tap was killed
  signal       TEXT,
  loss         TEXT,               -- why it is incomplete; NULL if nothing was lost
  journal      TEXT UNIQUE,        -- the key of its journal files; NULL if imported
  source       TEXT,               -- the fingerprint of the log that it was imported from
  UNIQUE (run_id, label)
);
CREATE INDEX connections_by_source ON connections (source);

CREATE TABLE frames (
  id            INTEGER PRIMARY KEY AUTOINCREMENT,   -- never reused, so a follower can go by it
  run_id        INTEGER NOT NULL REFERENCES runs,
  connection_id INTEGER NOT NULL REFERENCES connections,
  at            REAL NOT NULL,     -- order a run's frames by at, then id
  sender        TEXT NOT NULL,     -- client, agent, server or stderr
  line          TEXT NOT NULL,     -- without its LF; a BLOB if it is no UTF-8
  sent          TEXT,              -- what --tap-mcp forwarded in its place
  masked        INTEGER NOT NULL DEFAULT 0,
  cut           INTEGER NOT NULL DEFAULT 0,   -- only the start of the line was kept
  unterminated  INTEGER NOT NULL DEFAULT 0,   -- no LF followed it
  http          TEXT,              -- a JSON object: how the frame travelled over HTTP
  note          TEXT               -- what an importer guessed or reshaped
);
CREATE INDEX frames_by_run ON frames (run_id, at);

-- Internal: how far each open journal has been ingested.
CREATE TABLE journal_cursors (
  connection_id INTEGER PRIMARY KEY REFERENCES connections,
  state         TEXT NOT NULL
);
`,
  `
CREATE TABLE observations (
  id            INTEGER PRIMARY KEY AUTOINCREMENT,   -- read them in this order
  run_id        INTEGER NOT NULL REFERENCES runs,
  connection_id INTEGER NOT NULL REFERENCES connections,   -- the agent's
  at            REAL NOT NULL,
  witness       TEXT NOT NULL,     -- disk, model or faults
  line          TEXT NOT NULL      -- a JSON object, masked like a frame
);
CREATE INDEX observations_by_run ON observations (run_id);

-- Triggers count each run's changes here, whichever version of a tap makes them. New frames show in last_frame_at.
CREATE TABLE revisions (
  run_id   INTEGER PRIMARY KEY,    -- the row outlives its run, whose id may be given again
  revision INTEGER NOT NULL DEFAULT 0,
  rewrites INTEGER NOT NULL DEFAULT 0   -- the changes that did more than add
);
${COUNTING_OF_REVISIONS}`,
  `
-- Internal: a CRC-32 for each batch of a run's rows. Triggers clear it when SQL changes one of them.
CREATE TABLE checksums (
  run_id   INTEGER NOT NULL,
  of_table TEXT NOT NULL,
  last_id  INTEGER NOT NULL,
  first_id INTEGER NOT NULL,
  checksum INTEGER,
  PRIMARY KEY (run_id, of_table, last_id)
) WITHOUT ROWID;
CREATE INDEX checksums_cleared ON checksums (checksum) WHERE checksum IS NULL;

-- Internal: how the clocks of a run's taps were set.
CREATE TABLE clocks (
  run_id INTEGER NOT NULL,
  since  REAL NOT NULL,
  origin REAL NOT NULL,
  boot   TEXT NOT NULL,
  ahead  INTEGER NOT NULL,
  UNIQUE (run_id, since, origin)
);
${CLEARING_OF_CHECKSUMS}`,
];

export const SCHEMA_VERSION = MIGRATIONS.length;

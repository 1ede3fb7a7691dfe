// The derived tables are no part of a migration: they are made when first asked for, and made anew when they differ.
import { MARK } from './own-tables.js';

const COLUMNS = {
  summaries: `
  run_id        INTEGER PRIMARY KEY,
  rules         TEXT NOT NULL,     -- the version of the rules that made this run's rows
  revision      INTEGER NOT NULL,  -- its rows are out of date if revisions has a higher one
  settled       INTEGER NOT NULL,  -- 0 if time alone may change a verdict
  last_frame_id INTEGER,
  idle          INTEGER NOT NULL,  -- 1 for servers that were recorded whole, and never asked to do anything
  calls         INTEGER NOT NULL,
  failed_calls  INTEGER NOT NULL,
  errors        INTEGER NOT NULL,  -- its findings of each level, with repeats counted once
  warnings      INTEGER NOT NULL,
  outcome       TEXT NOT NULL,     -- of taps check: pass, fail or cannot-tell
  reasons       TEXT NOT NULL,     -- why it cannot tell, as a JSON array
  checked       TEXT NOT NULL,     -- what it looked at, as a JSON object
  failure       TEXT               -- why the run could not be read; it then has no other rows`,
  sessions: `
  run_id         INTEGER NOT NULL,
  session        TEXT NOT NULL,
  connection     TEXT NOT NULL,    -- a label of connections
  agent          TEXT NOT NULL,    -- the name of that connection
  parent         TEXT,
  cwd            TEXT,
  title          TEXT,
  prompt         TEXT,             -- the first, up to 1,000 characters
  turns          INTEGER NOT NULL,
  started_at     REAL NOT NULL,
  last_active_at REAL,             -- NULL while its last turn has not ended
  frame          INTEGER NOT NULL, -- in each table, the frame's number within its run
  frame_id       INTEGER           -- and its id in frames`,
  turns: `
  run_id              INTEGER NOT NULL,
  session             TEXT NOT NULL,
  turn                INTEGER NOT NULL,
  connection          TEXT NOT NULL,
  agent               TEXT NOT NULL,
  prompt              TEXT NOT NULL,  -- up to 200 characters
  started_at          REAL NOT NULL,
  ended_at            REAL,
  stop_reason         TEXT,
  input_tokens        INTEGER,
  output_tokens       INTEGER,
  total_tokens        INTEGER,
  cached_read_tokens  INTEGER,
  cached_write_tokens INTEGER,
  may_be_partial      INTEGER,
  may_be_cumulative   INTEGER,
  cost                REAL,           -- how much the session's cost grew
  currency            TEXT,
  disk                TEXT,           -- seen, partly-seen or not-watched; NULL in a subagent's turn
  frame               INTEGER NOT NULL,
  frame_id            INTEGER`,
  calls: `
  run_id        INTEGER NOT NULL,
  number        INTEGER NOT NULL,
  tool          TEXT NOT NULL,
  server        TEXT,
  kind          TEXT,
  status        TEXT NOT NULL,
  verdict       TEXT NOT NULL,
  exit_code     INTEGER,
  agent         TEXT,
  session       TEXT,
  turn          INTEGER,
  started_at    REAL NOT NULL,
  duration_ms   REAL,
  input         TEXT NOT NULL,     -- the start of its arguments, or else of its title
  output        TEXT NOT NULL,     -- the start of its result or error
  told          TEXT,              -- the start of what the agent told a scripted model of it
  fault         TEXT,              -- the kind of fault that was injected into it
  frame         INTEGER NOT NULL,  -- its request, or else its report
  frame_id      INTEGER,
  doubts        INTEGER NOT NULL,  -- internal: where a filter cannot go by these columns
  other_servers TEXT,              -- internal: its server's other names
  record        TEXT,              -- internal: all of a short call that went wrong
  frames        TEXT NOT NULL      -- internal: the number and id of its first and last few frames`,
  changes: `
  run_id     INTEGER NOT NULL,
  session    TEXT NOT NULL,
  turn       INTEGER NOT NULL,
  started_at REAL NOT NULL,        -- of its turn
  path       TEXT NOT NULL,
  change     TEXT NOT NULL,
  verdict    TEXT NOT NULL,
  calls      TEXT NOT NULL,        -- a JSON array of their numbers
  note       TEXT,
  frame      INTEGER NOT NULL,     -- the call that reports it, or else its turn
  frame_id   INTEGER`,
  findings: `
  run_id     INTEGER NOT NULL,
  rule       TEXT NOT NULL,
  level      TEXT NOT NULL,        -- the rule's own: error or warning
  message    TEXT NOT NULL,
  topic      TEXT NOT NULL,        -- what its repeats have in common
  count      INTEGER NOT NULL,     -- 1, unless it also stands for later findings
  spec       TEXT,
  connection TEXT,
  call       INTEGER,
  frame      INTEGER,
  frame_id   INTEGER`,
  message_texts: `
  run_id     INTEGER NOT NULL,
  session    TEXT NOT NULL,
  turn       INTEGER,
  agent      TEXT NOT NULL,
  role       TEXT NOT NULL,
  replayed   INTEGER NOT NULL,
  started_at REAL NOT NULL,
  text       TEXT NOT NULL,        -- up to 1,000 characters
  frame      INTEGER NOT NULL`,
  call_times: `
  run_id INTEGER NOT NULL,
  agent  TEXT,
  tool   TEXT NOT NULL,
  server TEXT,
  times  BLOB NOT NULL`,
  text_filters: `
  run_id INTEGER PRIMARY KEY,
  bits   BLOB NOT NULL`,
  streamed_texts: `
  run_id   INTEGER PRIMARY KEY,
  deflated BLOB NOT NULL`,
  answers: `
  run_id   INTEGER NOT NULL,
  question TEXT NOT NULL,
  answer   TEXT NOT NULL`,
};

export type TableName = keyof typeof COLUMNS;
export const TABLE_NAMES = Object.keys(COLUMNS) as TableName[];

const INDEXES: [name: string, on: string][] = [
  ['sessions_by_run', 'sessions (run_id)'],
  ['turns_by_run', 'turns (run_id)'],
  ['calls_by_run', 'calls (run_id, number)'],
  ['calls_by_status', 'calls (status, run_id)'],
  ['calls_by_tool', 'calls (tool, run_id)'],
  ['calls_in_doubt', 'calls (doubts, run_id) WHERE doubts > 0'],
  ['message_texts_by_run', 'message_texts (run_id)'],
  ['call_times_by_run', 'call_times (run_id)'],
  ['changes_by_run', 'changes (run_id)'],
  ['findings_by_run', 'findings (run_id)'],
  ['findings_by_rule', 'findings (rule, run_id)'],
  ['answers_by_run', 'answers (run_id, question)'],
];

/** As SQLite keeps it in `sqlite_master`. */
export function definitionOf(table: TableName, kind: 'TABLE' | 'TEMP TABLE' = 'TABLE'): string {
  return `CREATE ${kind} ${table} ${MARK}${COLUMNS[table]}\n)`;
}

export function indexDefinitions(database: 'main' | 'temp'): string {
  return INDEXES.map(([name, on]) => `CREATE INDEX ${database}.${name} ON ${on};`).join('\n');
}

/** Each column, with its name in a row object. */
export function columnsOf(table: TableName): [column: string, field: string][] {
  const columns = COLUMNS[table].match(/(?<=^ {2})\w+/gm) ?? [];
  return columns.map((column) => [column, column.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())]);
}

/** For a SELECT whose rows are row objects. */
export function fieldsOf(table: TableName): string {
  return columnsOf(table)
    .map(([column, field]) => `${table}."${column}" AS "${field}"`)
    .join(', ');
}

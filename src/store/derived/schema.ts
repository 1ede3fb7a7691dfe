// The derived tables are no part of a migration: they are made when first asked for, and made anew when they differ.
import type { CallStatus, Verdict } from '../../model/call.js';
import type { MessageEntry } from '../../model/session.js';
import { MARK } from './own-tables.js';

interface Column<Value> {
  type: 'TEXT' | 'INTEGER' | 'REAL' | 'BLOB';
  mayBeNull?: boolean;
  /** This comment stands beside the column in the table's definition. */
  comment: string | undefined;
  /** This member is never set. It only gives the type that the column has in a row object. */
  value?: Value;
}

const text = <Value extends string = string>(comment?: string): Column<Value> => ({ type: 'TEXT', comment });
const integer = (comment?: string): Column<number> => ({ type: 'INTEGER', comment });
const real = (comment?: string): Column<number> => ({ type: 'REAL', comment });
const blob = (comment?: string): Column<Buffer> => ({ type: 'BLOB', comment });
const orNull = <Value>(column: Column<Value>): Column<Value | null> => ({ ...column, mayBeNull: true });

/** Each table also has a `run_id`. In SQL, a column such as `startedAt` is `started_at`. */
const TABLES = {
  summaries: {
    rules: text("the version of the rules that made this run's rows"),
    revision: integer('its rows are out of date if revisions has a higher one'),
    settled: integer('0 if time alone may change a verdict'),
    lastFrameId: orNull(integer()),
    idle: integer('1 for servers that were recorded whole, and never asked to do anything'),
    calls: integer(),
    failedCalls: integer(),
    errors: integer('its findings of each level, with repeats counted once'),
    warnings: integer(),
    outcome: text<'pass' | 'fail' | 'cannot-tell'>('of taps check: pass, fail or cannot-tell'),
    reasons: text('why it cannot tell, as a JSON array'),
    checked: text('what it looked at, as a JSON object'),
    failure: orNull(text('why the run could not be read; it then has no other rows')),
  },
  sessions: {
    session: text(),
    connection: text('a label of connections'),
    agent: text('the name of that connection'),
    parent: orNull(text()),
    cwd: orNull(text()),
    title: orNull(text()),
    prompt: orNull(text('the first, up to 1,000 characters')),
    turns: integer(),
    startedAt: real(),
    lastActiveAt: orNull(real('NULL while its last turn has not ended')),
    frame: integer("in each table, the frame's number within its run"),
    frameId: orNull(integer('and its id in frames')),
  },
  turns: {
    session: text(),
    turn: integer(),
    connection: text(),
    agent: text(),
    prompt: text('up to 200 characters'),
    startedAt: real(),
    endedAt: orNull(real()),
    stopReason: orNull(text()),
    inputTokens: orNull(integer()),
    outputTokens: orNull(integer()),
    totalTokens: orNull(integer()),
    cachedReadTokens: orNull(integer()),
    cachedWriteTokens: orNull(integer()),
    mayBePartial: orNull(integer()),
    mayBeCumulative: orNull(integer()),
    cost: orNull(real("how much the session's cost grew")),
    currency: orNull(text()),
    disk: orNull(
      text<'seen' | 'partly-seen' | 'not-watched'>("seen, partly-seen or not-watched; NULL in a subagent's turn"),
    ),
    frame: integer(),
    frameId: orNull(integer()),
  },
  calls: {
    number: integer(),
    tool: text(),
    server: orNull(text()),
    kind: orNull(text()),
    status: text<CallStatus>(),
    verdict: text<Verdict>(),
    exitCode: orNull(integer()),
    agent: orNull(text()),
    session: orNull(text()),
    turn: orNull(integer()),
    startedAt: real(),
    durationMs: orNull(real()),
    input: text('the start of its arguments, or else of its title'),
    output: text('the start of its result or error'),
    told: orNull(text('the start of what the agent told a scripted model of it')),
    fault: orNull(text('the kind of fault that was injected into it')),
    frame: integer('its request, or else its report'),
    frameId: orNull(integer()),
    doubts: integer('internal: where a filter cannot go by these columns'),
    otherServers: orNull(text("internal: its server's other names")),
    record: orNull(text('internal: all of a short call that went wrong')),
    frames: text('internal: the number and id of its first and last few frames'),
  },
  changes: {
    session: text(),
    turn: integer(),
    startedAt: real('of its turn'),
    path: text(),
    change: text(),
    verdict: text(),
    calls: text('a JSON array of their numbers'),
    note: orNull(text()),
    frame: integer('the call that reports it, or else its turn'),
    frameId: orNull(integer()),
  },
  findings: {
    rule: text(),
    level: text<'error' | 'warning'>("the rule's own: error or warning"),
    message: text(),
    topic: text('what its repeats have in common'),
    count: integer('1, unless it also stands for later findings'),
    spec: orNull(text()),
    connection: orNull(text()),
    call: orNull(integer()),
    frame: orNull(integer()),
    frameId: orNull(integer()),
  },
  message_texts: {
    session: text(),
    turn: orNull(integer()),
    agent: text(),
    role: text<MessageEntry['role']>(),
    replayed: integer(),
    startedAt: real(),
    text: text('up to 1,000 characters'),
    frame: integer(),
  },
  call_times: {
    agent: orNull(text()),
    tool: text(),
    server: orNull(text()),
    times: blob(),
  },
  text_filters: {
    bits: blob(),
  },
  streamed_texts: {
    deflated: blob(),
  },
  answers: {
    question: text(),
    answer: text(),
  },
};

export type TableName = keyof typeof TABLES;
export const TABLE_NAMES = Object.keys(TABLES) as TableName[];
const ONE_ROW_PER_RUN: TableName[] = ['summaries', 'text_filters', 'streamed_texts'];

type Values<Columns> = { [Field in keyof Columns]: Columns[Field] extends Column<infer Value> ? Value : never };
export type RowOf = { [Table in TableName]: Values<(typeof TABLES)[Table]> };
export type SummaryRow = RowOf['summaries'];
export type SessionRow = RowOf['sessions'];
export type TurnRow = RowOf['turns'];
export type CallRow = RowOf['calls'];
export type MessageRow = RowOf['message_texts'];
export type ChangeRow = RowOf['changes'];
export type FindingRow = RowOf['findings'];

/** All that is derived from one run. One that cannot be read has only its summary. */
export type RunRows = { [Table in TableName]?: RowOf[Table][] } & { summaries: [SummaryRow] };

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

/** A table's definition, as SQLite keeps it in `sqlite_master`. */
export function definitionOf(table: TableName, kind: 'TABLE' | 'TEMP TABLE' = 'TABLE'): string {
  const runId = `run_id INTEGER ${ONE_ROW_PER_RUN.includes(table) ? 'PRIMARY KEY' : 'NOT NULL'}`;
  const columns = Object.entries<Column<unknown>>(TABLES[table]).map(
    ([field, { type, mayBeNull, comment }]) =>
      `${columnOf(field)} ${type}${mayBeNull ? '' : ' NOT NULL'}${comment ? ` /* ${comment} */` : ''}`,
  );
  return `CREATE ${kind} ${table} ${MARK}\n  ${[runId, ...columns].join(',\n  ')}\n)`;
}

export function indexDefinitions(database: 'main' | 'temp'): string {
  return INDEXES.map(([name, on]) => `CREATE INDEX ${database}.${name} ON ${on};`).join('\n');
}

/** The names that a table's columns have in a row object. */
export function fieldNamesOf(table: TableName): string[] {
  return Object.keys(TABLES[table]);
}

/** A table's columns, written for a SELECT whose rows are row objects. */
export function fieldsOf(table: TableName): string {
  return ['runId', ...fieldNamesOf(table)].map((field) => `${table}."${columnOf(field)}" AS "${field}"`).join(', ');
}

function columnOf(field: string): string {
  return field.replace(/[A-Z]/g, '_$&').toLowerCase();
}

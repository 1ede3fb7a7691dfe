// Questions to the derived tables. They must have been brought up to date first.
import type { CallStatus } from '../../model/call.js';
import { append } from '../../text/lists.js';
import { type ActiveRunRow, LAST_ACTIVE_AT } from '../queries.js';
import type { Database } from '../sqlite.js';
import type { RowOf, SummaryRow } from './rows.js';
import { fieldsOf, type TableName } from './schema.js';

export type SummarizedRun = ActiveRunRow & SummaryRow;

/** Every field that is given must hold. */
export interface RunFilter {
  /** It was active at this time or later, and began before `until`. */
  since?: number | undefined;
  until?: number | undefined;
  /** One call of the run has both this tool and this status. */
  tool?: string | undefined;
  status?: CallStatus | undefined;
  /** A rule's id, `error`, `warning` or `any`. */
  finding?: string | undefined;
  /** The name of an ACP connection. */
  agent?: string | undefined;
  /** The folder or the id of one of its sessions. */
  folder?: string | undefined;
  session?: string | undefined;
}

const OF_RUNS = 'run_id IN (SELECT value FROM json_each(@runs))';

/** Newest first. A run that has no rows by these rules yet is left out. */
export function selectSummaries(db: Database, rules: string, filter: RunFilter = {}): SummarizedRun[] {
  const { since, until, tool, status, finding, agent, folder, session } = filter;
  const ofCall = [tool !== undefined && 'tool = @tool', status && 'status = @status'].filter(Boolean).join(' AND ');
  const conditions = [
    'rules = @rules',
    since !== undefined && 'lastActiveAt >= @since',
    until !== undefined && 'started_at < @until',
    ofCall && `id IN (SELECT run_id FROM calls WHERE ${ofCall})`,
    finding !== undefined && "id IN (SELECT run_id FROM findings WHERE @finding IN (rule, level, 'any'))",
    agent !== undefined && "id IN (SELECT run_id FROM connections WHERE protocol = 'acp' AND name = @agent)",
    folder !== undefined && 'id IN (SELECT run_id FROM sessions WHERE cwd = @folder)',
    session !== undefined && 'id IN (SELECT run_id FROM sessions WHERE session = @session)',
  ];
  const sql = `SELECT id, name, started_at AS startedAt, ${LAST_ACTIVE_AT} AS lastActiveAt, ${fieldsOf('summaries')}
    FROM runs JOIN summaries ON run_id = id WHERE ${conditions.filter(Boolean).join(' AND ')}
    ORDER BY started_at DESC, id DESC`;
  return db.prepare(sql).all({ ...filter, rules }) as SummarizedRun[];
}

/** The rows of some runs in one table, by the run's id, each run's in their own order. */
export function selectRows<Table extends TableName>(
  db: Database,
  table: Table,
  runs: { id: number }[],
): Map<number, RowOf[Table][]> {
  const select = db.prepare(`SELECT ${fieldsOf(table)} FROM ${table} WHERE ${OF_RUNS} ORDER BY rowid`);
  return byRun(select.all({ runs: idsOf(runs) }) as (RowOf[Table] & { runId: number })[]);
}

/** What the filters can be set to, the commonest first. */
export function selectChoices(db: Database): Record<'tools' | 'rules' | 'agents' | 'folders', string[]> {
  const values = (column: string, from: string): string[] =>
    db
      .prepare(`SELECT ${column} FROM ${from} GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 500`)
      .pluck()
      .all() as string[];
  return {
    tools: values('tool', 'calls'),
    rules: values('rule', 'findings'),
    agents: values('name', "connections WHERE protocol = 'acp'"),
    folders: values('cwd', 'sessions WHERE cwd NOT NULL'),
  };
}

export type CallTiming = [
  agent: string | null,
  tool: string,
  server: string | null,
  startedAt: number,
  durationMs: number | null,
  failed: number,
];

export function selectCallTimings(db: Database, runs: { id: number }[]): Iterable<CallTiming> {
  const sql = `SELECT agent, tool, server, started_at, duration_ms, status = 'error' FROM calls WHERE ${OF_RUNS}`;
  return db
    .prepare(sql)
    .raw()
    .iterate({ runs: idsOf(runs) }) as Iterable<CallTiming>;
}

/** The calls of some runs. With a status, only those that have it or have one of the bits of `doubts`. */
export function selectCalls(
  db: Database,
  runs: { id: number }[],
  status: CallStatus | undefined,
  doubts: number,
): Map<number, RowOf['calls'][]> {
  if (status === undefined) return selectRows(db, 'calls', runs);
  const wanted = `SELECT rowid FROM calls WHERE status = @status AND +${OF_RUNS}
    UNION ALL SELECT rowid FROM calls WHERE doubts > 0 AND doubts & @doubts AND +${OF_RUNS}`;
  const select = db.prepare(`SELECT ${fieldsOf('calls')} FROM calls WHERE rowid IN (${wanted}) ORDER BY rowid`);
  return byRun(select.all({ runs: idsOf(runs), status, doubts }) as (RowOf['calls'] & { runId: number })[]);
}

export function countIncompleteRuns(db: Database, runs: { id: number }[]): number {
  const select = db.prepare(`SELECT count(DISTINCT run_id) FROM connections WHERE loss NOT NULL AND +${OF_RUNS}`);
  return select.pluck().get({ runs: idsOf(runs) }) as number;
}

/** Each run's answer to a question, if it has been kept. */
export function selectAnswers(db: Database, question: string): Map<number, string> {
  const select = db.prepare('SELECT run_id, answer FROM answers WHERE question = ?').raw();
  return new Map(select.all(question) as [number, string][]);
}

function idsOf(runs: { id: number }[]): string {
  return JSON.stringify(runs.map(({ id }) => id));
}

function byRun<Row extends { runId: number }>(rows: Row[]): Map<number, Row[]> {
  const lists = new Map<number, Row[]>();
  for (const row of rows) append(lists, row.runId, row);
  return lists;
}

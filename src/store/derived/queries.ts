// Questions to the derived tables. They must have been brought up to date first.
import type { CallStatus } from '../../model/call.js';
import type { Tokens } from '../../model/session.js';
import { append } from '../../text/lists.js';
import { type ActiveRunRow, LAST_ACTIVE_AT } from '../queries.js';
import type { Database } from '../sqlite.js';
import { fieldsOf, type RowOf, type SummaryRow, type TableName, type TurnRow } from './schema.js';

export type SummarizedRun = ActiveRunRow & SummaryRow;

/** Every field that is given must hold. */
export interface RunFilter {
  /** The run was active at this time or later, and began before `until`. */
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

/** The summaries of the runs, newest first. A run that has no rows by these rules yet is left out. */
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
  return allRows(db, sql, { ...filter, rules });
}

/** The rows of some runs in one table, by the run's id, each run's in their own order. */
export function selectRows<Table extends TableName>(
  db: Database,
  table: Table,
  runs: { id: number }[],
): Map<number, RowOf[Table][]> {
  const sql = `SELECT ${fieldsOf(table)} FROM ${table} WHERE ${OF_RUNS} ORDER BY rowid`;
  return byRun(allRows<RowOf[Table] & { runId: number }>(db, sql, { runs: idsOf(runs) }));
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

/** Every time zone starts its days on a quarter of an hour. */
export const QUARTER_MS = 900_000;

/** The turns of one agent that began in one quarter of an hour, and have one currency or none. */
export interface TurnSums
  extends Pick<TurnRow, 'agent' | 'startedAt' | 'cost' | 'currency'>,
    Record<keyof Tokens, number> {
  turns: number;
  /** How many of these turns have a count of tokens. */
  counted: number;
}

export function selectTurnSums(db: Database, runs: { id: number }[], since: number): TurnSums[] {
  const sql = `SELECT agent, started_at AS startedAt, sum(cost) AS cost, currency, count(*) AS turns,
      count(total_tokens) AS counted, total(input_tokens) AS input, total(output_tokens) AS output,
      total(total_tokens) AS total, total(cached_read_tokens) AS cachedRead, total(cached_write_tokens) AS cachedWrite,
      total(may_be_partial) AS mayBePartial, total(may_be_cumulative) AS mayBeCumulative
    FROM turns WHERE ${OF_RUNS} AND started_at >= @since
    GROUP BY floor(started_at / ${QUARTER_MS}), agent, currency ORDER BY min(rowid)`;
  return db.prepare(sql).all({ runs: idsOf(runs), since }) as TurnSums[];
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
  const sql = `SELECT ${fieldsOf('calls')} FROM calls WHERE rowid IN (${wanted}) ORDER BY rowid`;
  return byRun(allRows<RowOf['calls'] & { runId: number }>(db, sql, { runs: idsOf(runs), status, doubts }));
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

/** The driver takes twice as long to make these objects, and they take several times the memory. */
function allRows<Row>(db: Database, sql: string, values: object): Row[] {
  const select = db.prepare(sql).raw();
  const names = select.columns().map(({ name }) => name);
  const blank = Object.fromEntries<unknown>(names.map((name) => [name, null]));
  return (select.all(values) as unknown[][]).map((cells) => {
    const row = { ...blank };
    for (let index = 0; index < names.length; index++) row[names[index] as string] = cells[index];
    return row as Row;
  });
}

function idsOf(runs: { id: number }[]): string {
  return JSON.stringify(runs.map(({ id }) => id));
}

function byRun<Row extends { runId: number }>(rows: Row[]): Map<number, Row[]> {
  const lists = new Map<number, Row[]>();
  for (const row of rows) append(lists, row.runId, row);
  return lists;
}

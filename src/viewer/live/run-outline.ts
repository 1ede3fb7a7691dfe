import type { Connection } from '../../protocol/frame.js';
import type { CallFilter } from '../../query/call-filter.js';
import { foldFindings } from '../../query/check/check.js';
import { type Finding, ruleIds } from '../../query/check/findings.js';
import { describeCount } from '../../query/check/repeats.js';
import { rowMatcher } from '../../query/derived/call-rows.js';
import { selectRows } from '../../store/derived/queries.js';
import type { CallRow, ChangeRow, SummaryRow, TurnRow } from '../../store/derived/rows.js';
import type { RunRow } from '../../store/queries.js';
import type { Database } from '../../store/sqlite.js';
import { append } from '../../text/lists.js';
import { type Answer, type List, listsFrames, type Overview, type Query, type Row, type RunQuestions } from '../api.js';
import { checkedOf } from '../checks.js';
import { textBlock } from '../run/blocks.js';
import { problemItems, stepAmong } from '../run/problems.js';
import { sessionLink } from '../run/sessions.js';
import { callChoices } from '../run/snapshot.js';
import type { ViewedRun } from '../run/viewed-run.js';

/** It has the id that its item will have, so that a selection outlasts the outline. */
interface Line extends Row {
  session: string | null;
  hasFailed?: boolean;
  stored?: CallRow;
}

/** Stands in for a long run while its frames are being read, with the turns, calls, changes and findings of the tables. */
export class RunOutline implements RunQuestions {
  readonly #viewed: ViewedRun;
  readonly #lists: Record<'timeline' | 'calls' | 'changes' | 'findings', Line[]>;
  readonly #known: Pick<Overview, 'sessions' | 'check'> & { [Key in 'counts' | 'choices']: Partial<Overview[Key]> };

  constructor(db: Database, run: RunRow & SummaryRow, viewed: ViewedRun) {
    const rowsOf = <Table extends Parameters<typeof selectRows>[1]>(table: Table) =>
      selectRows(db, table, [run]).get(run.id) ?? [];
    const { connections } = viewed.overview();
    const timed = connections.every((connection) => connection.timed);
    const found = rowsOf('findings') as unknown as Finding[];
    const ofCalls = new Map<number | null, Finding[]>();
    for (const finding of found) append(ofCalls, finding.call, finding);
    const storedCalls = rowsOf('calls');
    const calls = storedCalls.map((call) => callLine(call, ofCalls.get(call.number) ?? [], timed));
    const turns = new Map(rowsOf('turns').map((turn) => [`${turn.turn} ${turn.session}`, turnLine(turn, timed)]));
    const storedChanges = rowsOf('changes');
    const changes = storedChanges.flatMap((change) => {
      const turn = turns.get(`${change.turn} ${change.session}`);
      return turn ? [turn, changeLine(change, turn)] : [];
    });
    const findings = findingLines(found, connections, calls);
    const timeline = [...turns.values(), ...calls, ...findings.filter((line) => line.findings[0]?.call === null)];
    timeline.sort((one, other) => (one.frame ?? 0) - (other.frame ?? 0));

    const checked = { ...JSON.parse(run.checked), rules: ruleIds() };
    const report = { outcome: run.outcome, findings: found, reasons: JSON.parse(run.reasons), checked };
    this.#viewed = viewed;
    this.#lists = { timeline, calls, changes: [...new Set(changes)], findings };
    this.#known = {
      check: checkedOf(report, connections).summary,
      sessions: rowsOf('sessions').map((row) => ({
        ...sessionLink({ ...row, id: row.session }, row.prompt, row.turns),
        facts: [],
      })),
      counts: {
        calls: calls.length,
        failedCalls: run.failedCalls,
        changes: storedChanges.length,
        findings: findings.length,
      },
      choices: callChoices(storedCalls),
    };
  }

  overview(): Overview {
    const [own, known] = [this.#viewed.overview(), this.#known];
    const [counts, choices] = [
      { ...own.counts, ...known.counts },
      { ...own.choices, ...known.choices },
    ];
    return { ...own, ...known, counts, choices, outlined: true };
  }

  rows(query: Query<'rows'>): Answer<'rows'> {
    if (listsFrames(query.view)) return this.#viewed.rows(query);
    const { start, count, view } = query;
    const lines = this.#select(query);
    const rows = lines.slice(start, start + count).map(({ stored, ...row }) => ({
      ...row,
      ...(view === 'calls' && { depth: 0 }),
      ...(row.kind === 'finding' && { findings: [] }),
    }));
    return { total: lines.length, start, rows, searched: 1 };
  }

  locate(query: Query<'locate'>): number | null {
    if (listsFrames(query.view)) return this.#viewed.locate(query);
    const index = this.#select(query).findIndex(({ id }) => id === query.select);
    return index === -1 ? null : index;
  }

  problem(query: Query<'problem'>): string | null {
    return listsFrames(query.view) ? null : stepAmong(problemItems(this.#select(query)), query);
  }

  lanes(query: Query<'lanes'>): Answer<'lanes'> {
    return this.#viewed.lanes(query);
  }

  detail(query: Query<'detail'>): Answer<'detail'> {
    const line = Object.values(this.#lists)
      .flat()
      .find(({ id }) => id === query.select);
    if (!line) return this.#viewed.detail(query);
    const { stored, ...row } = line;
    const excerpts = Object.entries({ Arguments: stored?.input, Result: stored?.output });
    const blocks = excerpts.flatMap(([title, text]) => (text ? textBlock('code', text, query.limit, title) : []));
    return { row, links: [], blocks: [...blocks, textBlock('prose', 'The rest follows once the run is read.', 99)] };
  }

  #select({ view, filter }: List): Line[] {
    const { session, tool, server, status, verdict } = filter;
    const matches = rowMatcher({ tool, server, status, verdict } as CallFilter);
    return this.#lists[view === 'calls' || view === 'changes' || view === 'findings' ? view : 'timeline'].filter(
      (line) => (!session || line.session === session) && (!line.stored || matches(line.stored) === 'certain'),
    );
  }
}

function newLine(id: string, kind: string, fields: Partial<Line>): Line {
  const unknown = { frame: null, at: null, durationMs: null, status: null, session: null };
  return { id, kind, ...unknown, depth: 0, from: 'agent', lane: '', label: '', summary: '', findings: [], ...fields };
}

function turnLine({ turn, session, frame, agent, prompt, stopReason, startedAt }: TurnRow, timed: boolean): Line {
  const words = { lane: agent, label: `Turn ${turn}`, summary: prompt, status: stopReason };
  return newLine(`turn-${frame}`, 'turn', { ...words, session, frame, at: timed ? startedAt : null });
}

function callLine(stored: CallRow, findings: Finding[], timed: boolean): Line {
  const { number, server, turn, verdict, agent, status } = stored;
  return newLine(`call-${number}`, 'call', {
    stored,
    findings,
    status,
    hasFailed: status === 'error',
    call: { number, server, turn, verdict },
    session: stored.session,
    frame: stored.frame,
    at: timed ? stored.startedAt : null,
    durationMs: timed ? stored.durationMs : null,
    depth: turn === null ? 0 : 1,
    from: agent === null ? 'server' : 'agent',
    lane: agent ?? server ?? '',
    label: stored.tool,
    summary: stored.input,
  });
}

function changeLine({ path, change, verdict, calls, note, session }: ChangeRow, turn: Line): Line {
  const words = { label: path, summary: note ?? '', status: verdict };
  const parts = { kind: change, calls: verdict === 'disk-only' ? [] : JSON.parse(calls) } as Row['change'];
  const hasFailed = verdict === 'phantom' || verdict === 'contradicted';
  return newLine(`change-${turn.frame}-${path}`, 'change', { ...words, session, hasFailed, change: parts });
}

function findingLines(findings: Finding[], connections: Connection[], calls: Line[]): Line[] {
  const numbered = findings.map((finding, index) => ({ ...finding, id: `finding-${index + 1}` }));
  return (foldFindings(numbered, connections) as typeof numbered).map((finding) => {
    const { id, rule, count, message, level, frame, call } = finding;
    const words = { label: rule + describeCount(count), summary: message, status: level };
    return newLine(id, 'finding', { ...words, frame, findings: [finding], session: calls[(call ?? 0) - 1]?.session });
  });
}

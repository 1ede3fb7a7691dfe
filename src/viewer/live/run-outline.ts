import type { CallFilter } from '../../query/call-filter.js';
import { type Finding, ruleIds } from '../../query/check/findings.js';
import { type RowMatch, rowMatcher } from '../../query/derived/call-rows.js';
import { selectRows } from '../../store/derived/queries.js';
import type { CallRow, SummaryRow } from '../../store/derived/schema.js';
import { type RunRow, selectFramesByRowId } from '../../store/queries.js';
import type { Database } from '../../store/sqlite.js';
import { append } from '../../text/lists.js';
import { plural } from '../../text/text.js';
import {
  type Answer,
  type Block,
  type List,
  listsFrames,
  type Overview,
  type Query,
  type RunQuestions,
} from '../api.js';
import { checkedOf } from '../checks.js';
import { textBlock } from '../run/blocks.js';
import { laidOut } from '../run/details.js';
import { problemItems, stepAmong } from '../run/problems.js';
import { sessionLink } from '../run/sessions.js';
import { callChoices } from '../run/snapshot.js';
import type { ViewedRun } from '../run/viewed-run.js';
import { callLine, changeLine, findingLines, type Line, messageLine, turnLine } from './outline-lines.js';

/** Stands in for a long run while its frames are being read, with what the tables have from the whole of it. */
export class RunOutline implements RunQuestions {
  readonly #db: Database;
  readonly #viewed: ViewedRun;
  readonly #byId = new Map<string, Line>();
  readonly #lists: Record<'timeline' | 'conversation' | 'calls' | 'changes' | 'findings', Line[]>;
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
    const messages = rowsOf('message_texts').map((message) => messageLine(message, timed));
    const timeline = [
      ...turns.values(),
      ...messages,
      ...calls,
      ...findings.filter((line) => line.findings[0]?.call === null),
    ];
    timeline.sort((one, other) => (one.frame ?? 0) - (other.frame ?? 0));

    const checked = { ...JSON.parse(run.checked), rules: ruleIds() };
    const report = { outcome: run.outcome, findings: found, reasons: JSON.parse(run.reasons), checked };
    this.#viewed = viewed;
    this.#db = db;
    const conversation = timeline.filter(({ session, kind }) => session && kind !== 'finding');
    this.#lists = { timeline, conversation, calls, changes: [...new Set(changes)], findings };
    for (const lines of [timeline, changes, findings]) for (const line of lines) this.#byId.set(line.id, line);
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
    const counts = { ...own.counts, ...known.counts };
    const choices = { ...own.choices, ...known.choices };
    return { ...own, ...known, counts, choices, outlined: true };
  }

  rows(query: Query<'rows'>): Answer<'rows'> {
    if (listsFrames(query.view)) return this.#viewed.rows(query);
    const { start, count, view } = query;
    const lines = this.#select(query);
    const rows = lines.slice(start, start + count).map(({ stored, text, ...row }) => ({
      ...row,
      ...(view === 'conversation' && !stored && { summary: '', blocks: proseOf(text) }),
      ...(view === 'calls' && { depth: 0 }),
      ...(row.kind === 'finding' && { findings: [] }),
    }));
    const undecided = view === 'calls' ? this.#select(query, 'ask-frames').length : 0;
    const caveat =
      undecided > 0 ? `${plural(undecided, 'more call')} may match, which shows once the run is read` : undefined;
    return { total: lines.length, start, rows, searched: 1, caveat };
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
    const line = this.#byId.get(query.select);
    if (!line) return this.#viewed.detail(query);
    const { stored, text, ...row } = line;
    const blocks = stored ? this.#framesOf(stored, query.limit) : proseOf(text);
    return { row, links: [], blocks: [...blocks, ...proseOf('The rest follows once the run is read.')] };
  }

  /**
   * A call's frames, as they were recorded. To fold only these could pair and judge them otherwise than the whole run
   * does.
   */
  #framesOf({ frames }: CallRow, limit: number): Block[] {
    const places = JSON.parse(frames) as [number: number, rowId: number][];
    const rowIds = places.map(([, rowId]) => rowId);
    return Array.from(selectFramesByRowId(this.#db, rowIds), ({ from, line }, index) => {
      const title = `Frame ${places[index]?.[0]}, from the ${from}`;
      return laidOut(line, limit, title)[0] ?? textBlock('code', line, limit, title);
    });
  }

  #select({ view, filter }: List, wanted: RowMatch = 'certain'): Line[] {
    const { session, tool, server, status, verdict } = filter;
    const matches = rowMatcher({ tool, server, status, verdict } as CallFilter);
    return this.#lists[view === 'frames' || view === 'stderr' ? 'timeline' : view].filter(
      (line) => (!session || line.session === session) && (!line.stored || matches(line.stored) === wanted),
    );
  }
}

function proseOf(text: string | undefined): Block[] {
  return text ? [textBlock('prose', text, text.length)] : [];
}

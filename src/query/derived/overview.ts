// Adds up the turns and calls of many runs by day, agent and tool.
import type { Tokens } from '../../model/session.js';
import { sumTokens } from '../../model/tokens.js';
import { selectCallTimings, selectRows } from '../../store/derived/queries.js';
import type { TurnRow } from '../../store/derived/rows.js';
import type { Database } from '../../store/sqlite.js';
import { getOrAdd } from '../../text/lists.js';
import type { CallFigures, Overview, WorkFigures } from '../across/results.js';
import { latencyOf, roundCost } from '../stats/figures.js';

class Sum {
  readonly turns: TurnRow[] = [];
  readonly #durations: number[] = [];
  #calls = 0;
  #errors = 0;

  addCall(durationMs: number | null, failed: number): void {
    this.#calls++;
    this.#errors += failed;
    if (durationMs !== null) this.#durations.push(durationMs);
  }

  ofCalls(): CallFigures {
    return { calls: this.#calls, errors: this.#errors, ...latencyOf(this.#durations) };
  }

  ofWork(): WorkFigures {
    const amounts = new Map<string, number>();
    for (const { cost, currency } of this.turns)
      if (cost !== null && currency !== null) amounts.set(currency, (amounts.get(currency) ?? 0) + cost);
    const costs = [...amounts].map(([currency, amount]) => roundCost({ amount, currency }));
    return { ...this.ofCalls(), turns: this.turns.length, tokens: sumTokens(this.turns.map(tokensOf)), costs };
  }
}

/** Counts the turns and calls that began at `since` or later. */
export function overviewOf(db: Database, runs: { id: number }[], since = Number.NEGATIVE_INFINITY): Overview {
  const newSum = (): Sum => new Sum();
  const days = new Map<string, Sum>();
  const agents = new Map<string | null, Sum>();
  const servers = new Map<string | null, Map<string, Sum>>();
  const total = new Sum();
  const dayOf = dayFinder();
  const sumsOf = (at: number, agent: string | null): Sum[] => [
    getOrAdd(days, dayOf(at), newSum),
    getOrAdd(agents, agent, newSum),
    total,
  ];

  for (const turn of [...selectRows(db, 'turns', runs).values()].flat())
    if (turn.startedAt >= since) for (const sum of sumsOf(turn.startedAt, turn.agent)) sum.turns.push(turn);
  for (const [agent, tool, server, startedAt, durationMs, failed] of selectCallTimings(db, runs)) {
    if (startedAt < since) continue;
    const ofTool = getOrAdd(
      getOrAdd(servers, server, () => new Map()),
      tool,
      newSum,
    );
    for (const sum of [...sumsOf(startedAt, agent), ofTool]) sum.addCall(durationMs, failed);
  }

  const tools = [...servers].flatMap(([server, own]) =>
    [...own].map(([tool, sum]) => {
      const { calls, ...figures } = sum.ofCalls();
      return { type: 'tool' as const, tool, server, count: calls, ...figures };
    }),
  );
  return {
    days: [...days]
      .map(([day, sum]) => ({ type: 'day' as const, day, ...sum.ofWork() }))
      .sort((a, b) => (a.day < b.day ? -1 : 1)),
    agents: [...agents]
      .map(([agent, sum]) => ({ type: 'agent' as const, agent, ...sum.ofWork() }))
      .sort((a, b) => b.calls - a.calls),
    tools: tools.sort((a, b) => b.count - a.count),
    total: { type: 'total', runs: runs.length, ...total.ofWork() },
  };
}

function tokensOf(turn: TurnRow): Tokens | null {
  if (turn.totalTokens === null) return null;
  return {
    input: turn.inputTokens ?? 0,
    output: turn.outputTokens ?? 0,
    total: turn.totalTokens,
    cachedRead: turn.cachedReadTokens ?? 0,
    cachedWrite: turn.cachedWriteTokens ?? 0,
    mayBePartial: turn.mayBePartial === 1,
    mayBeCumulative: turn.mayBeCumulative === 1,
  };
}

/** Every time zone starts its days on a quarter of an hour. */
const QUARTER_MS = 900_000;

function dayFinder(): (at: number) => string {
  const known = new Map<number, string>();
  return (at) =>
    getOrAdd(known, Math.floor(at / QUARTER_MS), () => {
      const date = new Date(at);
      return [date.getFullYear(), date.getMonth() + 1, date.getDate()]
        .map((part) => String(part).padStart(2, '0'))
        .join('-');
    });
}

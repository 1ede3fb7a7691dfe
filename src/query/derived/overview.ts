// Adds up the turns and calls of many runs by day, agent and tool.
import type { Tokens } from '../../model/session.js';
import { sumTokens } from '../../model/tokens.js';
import { QUARTER_MS, selectRows, selectTurnSums, type TurnSums } from '../../store/derived/queries.js';
import type { Database } from '../../store/sqlite.js';
import { getOrAdd } from '../../text/lists.js';
import type { Overview, WorkFigures } from '../across/results.js';
import { sumCosts, Tally } from '../stats/figures.js';
import { forEachCall } from './call-times.js';

/** The calls of a day or an agent, with its turns. */
class Sum extends Tally {
  readonly turns: TurnSums[] = [];

  ofWork(): WorkFigures {
    const costs = this.turns.flatMap(({ cost, currency }) =>
      cost === null || currency === null ? [] : { amount: cost, currency },
    );
    const turns = this.turns.reduce((count, sums) => count + sums.turns, 0);
    return { ...this.figures(), turns, tokens: sumTokens(this.turns.map(tokensOf)), costs: sumCosts(costs) };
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

  for (const turns of selectTurnSums(db, runs, since))
    for (const sum of sumsOf(turns.startedAt, turns.agent)) sum.turns.push(turns);
  for (const row of [...selectRows(db, 'call_times', runs).values()].flat()) {
    let sums: Sum[] = [];
    let quarter: number | undefined;
    forEachCall(row, (startedAt, durationMs, failed) => {
      if (startedAt < since) return;
      if (quarter !== quarterOf(startedAt)) {
        quarter = quarterOf(startedAt);
        const tools = getOrAdd(servers, row.server, () => new Map<string, Sum>());
        sums = [...sumsOf(startedAt, row.agent), getOrAdd(tools, row.tool, newSum)];
      }
      for (const sum of sums) sum.add(failed, durationMs);
    });
  }

  const tools = [...servers].flatMap(([server, own]) =>
    [...own].map(([tool, sum]) => {
      const { calls, ...figures } = sum.figures();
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

/** Adds the turns' tokens up as `sumTokens` would: a turn with no count makes the sum partial. */
function tokensOf(sums: TurnSums): Tokens | null {
  const { turns, counted, input, output, total, cachedRead, cachedWrite } = sums;
  if (counted === 0) return null;
  const doubts = { mayBePartial: sums.mayBePartial > 0 || counted < turns, mayBeCumulative: sums.mayBeCumulative > 0 };
  return { input, output, total, cachedRead, cachedWrite, ...doubts };
}

function quarterOf(at: number): number {
  return Math.floor(at / QUARTER_MS);
}

function dayFinder(): (at: number) => string {
  const known = new Map<number, string>();
  return (at) =>
    getOrAdd(known, quarterOf(at), () => {
      const date = new Date(at);
      return [date.getFullYear(), date.getMonth() + 1, date.getDate()]
        .map((part) => String(part).padStart(2, '0'))
        .join('-');
    });
}

import type { Outcome } from '../../query/expect/judge.js';
import type { JudgedRun } from './play.js';

const TURNS_END = 'every turn ends';

/** A run in which an expectation did not hold. */
export interface Miss {
  judged: JudgedRun;
  outcome: Outcome;
  message: string;
}

/** How often one expectation held for one agent. */
export interface Rate {
  agent: string;
  expectation: string;
  outcome: Outcome;
  runs: number;
  passed: number;
  misses: Miss[];
}

/** For each agent, its rate of ending every turn, and then that of each expectation. A broken run fails them all. */
export function ratesOf(runs: JudgedRun[], expectations: string[], passRate: number): Rate[][] {
  const names = expectations.map((name, index) =>
    expectations.indexOf(name) === expectations.lastIndexOf(name) ? name : `#${index + 1} ${name}`,
  );
  return [...new Set(runs.map(({ agent }) => agent))].map((agent) => {
    const own = runs.filter((judged) => judged.agent === agent);
    return [TURNS_END, ...names].map((expectation, index): Rate => {
      const misses = own.flatMap((judged) => missOf(judged, index) ?? []);
      const reaches = (lost: Miss[]): boolean => (own.length - lost.length) / own.length >= passRate;
      const failures = misses.filter(({ outcome }) => outcome === 'fail');
      const outcome = reaches(misses) ? 'pass' : reaches(failures) ? 'cannot-tell' : 'fail';
      return { agent, expectation, outcome, runs: own.length, passed: own.length - misses.length, misses };
    });
  });
}

function missOf(judged: JudgedRun, index: number): Miss | undefined {
  const { error, results } = judged;
  if (error) return { judged, outcome: 'fail', message: `${error.code}: ${error.message}` };
  const result = results[index - 1];
  return result && result.outcome !== 'pass' ? { judged, outcome: result.outcome, message: result.message } : undefined;
}

// These types are public, so they stay apart from the code that needs SQLite's.
import type { Cost, Tokens } from '../../model/session.js';
import type { CheckResult } from '../check/findings.js';
import type { Outcome } from '../expect/judge.js';

/** A run that is `not-applicable` counts neither for nor against. */
export type RunOutcome = Outcome | 'not-applicable';

/** How one expectation fared in one run. */
export interface RunAssertion {
  run: string;
  name: string;
  outcome: RunOutcome;
  /** What was expected and found. Null unless it fails or cannot be told. */
  message: string | null;
  reasons: string[];
}

export interface RunCheckResult extends Omit<CheckResult, 'message' | 'outcome'> {
  outcome: RunOutcome;
}

export interface ResultsOfRuns<Result> {
  /** The worst outcome of all runs. */
  outcome: Outcome;
  /** Why the outcome cannot be told, apart from what the results of single runs say. */
  reasons: string[];
  /** The runs that fail come first, then those that cannot be told, each newest first. */
  results: Result[];
}

export interface CallFigures {
  calls: number;
  errors: number;
  /** Percentiles of the calls' durations, by nearest rank. Null if none is known. */
  p50Ms: number | null;
  p95Ms: number | null;
  maxMs: number | null;
}

export interface WorkFigures extends CallFigures {
  turns: number;
  tokens: Tokens | null;
  /** There is one cost for each currency. */
  costs: Cost[];
}

/** Each record is a line of `taps stats --all --json`. */
export interface Overview {
  /** Local days such as `2026-12-24`, the oldest first. A day with no turn and no call is left out. */
  days: ({ type: 'day'; day: string } & WorkFigures)[];
  /**
   * Agents and tools are in order of their calls, the most first. The agent is null for a server that ran by itself.
   */
  agents: ({ type: 'agent'; agent: string | null } & WorkFigures)[];
  tools: ({ type: 'tool'; tool: string; server: string | null; count: number } & Omit<CallFigures, 'calls'>)[];
  total: { type: 'total'; runs: number } & WorkFigures;
}

import { readdirSync } from 'node:fs';
import pLimit from 'p-limit';
import { FETCHES } from '../../model/exchange-log.js';
import { type AssertionResult, type Outcome, worstOf } from '../../query/expect/judge.js';
import { Recording } from '../../query/recording.js';
import type { Run } from '../../query/run.js';
import { newRunName } from '../../shim/names.js';
import { attempt, codeOf, TapsError } from '../../text/errors.js';
import { excerpt } from '../../text/text.js';
import { AgentError } from '../agent-error.js';
import type { AgentTurn } from '../agent-run.js';
import type { RunAgentOptions } from '../options.js';
import { driveAgent } from '../run-agent.js';
import type { Scenario } from './scenario.js';

/** What reports call a scenario's `checks`. Its result comes after those of the expectations. */
export const CHECKS_NAME = 'the checks pass';

/** One run of one agent, judged. */
export interface JudgedRun {
  agent: string;
  /** The number of this run among its agent's, counted from 1. */
  repeat: number;
  outcome: Outcome;
  /** There is no run if the agent never started. */
  run: Run | undefined;
  durationMs: number;
  turns: AgentTurn[];
  /** Why not every turn ended. The expectations are then not judged. */
  error?: AgentError;
  results: AssertionResult[];
  /** The workspace is null if it was temporary, and is gone. */
  workspace: string | null;
}

export interface PlayOptions {
  db: string;
  /** The name of the only run, or the start of each name. */
  run: string | undefined;
  mask: boolean;
  signal: AbortSignal;
  onRun(judged: JudgedRun): void;
}

/** Runs each agent `repeat` times. Nothing is left running when it resolves or rejects. */
export async function playScenario(scenario: Scenario, options: PlayOptions): Promise<JudgedRun[]> {
  const { agents, prompts, workspace, copyFrom, baseDir, timeout, model, faults, cancelAfter } = scenario;
  const { db, mask } = options;
  const alone = agents.size * scenario.repeat === 1;
  if (alone && options.run && (scenario.expectations.length > 0 || scenario.checks))
    refuseEarlierEvidence(db, options.run);

  const failure = new AbortController();
  const signal = AbortSignal.any([options.signal, failure.signal]);
  const limit = pLimit(scenario.jobs);
  const plays = Array.from({ length: scenario.repeat }, (_, index) => index + 1).flatMap((repeat) =>
    [...agents].map(([name, agent]) =>
      limit(async () => {
        signal.throwIfAborted();
        const run = alone ? options.run : newRunName([options.run ?? [], name, repeat].flat().join('-'));
        const settings = { prompt: prompts, workspace, copyFrom, baseDir, timeout, db, run, name, mask, signal };
        const judged = {
          agent: name,
          repeat,
          ...(await judge({ ...agent, ...settings, model, faults, cancelAfter }, scenario)),
        };
        options.onRun(judged);
        return judged;
      }),
    ),
  );
  await Promise.all(plays.map((play) => play.catch((error: unknown) => failure.abort(error))));
  failure.signal.throwIfAborted();
  return Promise.all(plays);
}

async function judge(
  options: RunAgentOptions,
  { expectations, checks }: Scenario,
): Promise<Omit<JudgedRun, 'agent' | 'repeat'>> {
  const began = performance.now();
  const ended = await driveAgent(options).catch((error: unknown) => {
    if (error instanceof AgentError && error.code !== 'ABORTED') return error;
    throw error;
  });
  const durationMs = Math.round(performance.now() - began);
  if (ended instanceof AgentError) {
    const { run, turns } = ended;
    return { outcome: 'fail', run, durationMs, turns, error: ended, results: [], workspace: null };
  }

  const { run } = ended;
  const turns = ended.maskTurns();
  const results = expectations.length > 0 ? run.evaluate(expectations) : [];
  if (checks) results.push(resultOfChecks(run, checks === 'strict'));
  const outcome = worstOf(results.map((result) => result.outcome));
  const hasFiles = Boolean(attempt(() => readdirSync(run.workspace))?.length);
  const kept = options.workspace !== undefined || (outcome !== 'pass' && hasFiles);
  if (!kept) run.remove();
  return { outcome, run, durationMs, turns, results, workspace: kept ? run.workspace : null };
}

function resultOfChecks(run: Run, strict: boolean): AssertionResult {
  const { outcome, message, reasons } = run.evaluateChecks({ strict });
  return { name: CHECKS_NAME, outcome, message, run: run.name, calls: [], reasons, final: outcome === 'fail' };
}

/** Expectations are judged on a whole run, so an earlier agent's work could satisfy them. */
function refuseEarlierEvidence(db: string, name: string): void {
  try {
    const run = new Recording(db).run(name);
    const fetches = run.exchanges().filter(({ method }) => Object.values(FETCHES).some((one) => one.method === method));
    if (run.calls().length + fetches.length + run.sessions().length === 0) return;
  } catch (error) {
    if (['NO_DATABASE', 'NO_RUN'].includes(codeOf(error))) return;
    throw error;
  }
  const problem = `Run ${excerpt(name)} already has sessions or calls, which could satisfy the expectations.`;
  throw new TapsError('USAGE', `${problem} Give --run a new name, or unset TAPS_RUN.`);
}

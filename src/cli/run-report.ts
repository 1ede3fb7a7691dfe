import type { JudgedRun } from '../harness/scenario/play.js';
import type { Miss, Rate } from '../harness/scenario/rates.js';
import type { Call } from '../model/call.js';
import type { JunitSuite } from '../query/junit.js';
import type { Run } from '../query/run.js';
import { excerpt, formatDuration, plural, printable, printableLines, tapsCommand } from '../text/text.js';
import { callTable } from './call-table.js';
import { resultLines } from './outcome.js';
import { type Cell, OUTCOME_STYLE, paint, table } from './output.js';

export function finishedRunLine(
  { agent, repeat, outcome, run, durationMs, error }: JudgedRun,
  done: number,
  total: number,
): string {
  const facts = [`${agent} #${repeat}`, formatDuration(durationMs), error?.code ?? [], run ? `run ${run.name}` : []];
  return `[${done}/${total}] ${outcome}  ${printable(facts.flat().join(', '))}`;
}

/** A run by itself: the conversation, the calls, and each expectation. */
export function* runLines({ run, turns, results, error, durationMs, workspace }: JudgedRun): Generator<string> {
  if (!run) return;
  yield paint('bold', printable(`Run ${run.name} in ${run.db}, ${formatDuration(durationMs)}`));
  for (const { prompt, answer, stopReason } of turns) {
    yield `  Prompt: ${excerpt(prompt, 200)}`;
    yield `  Answer: ${printableLines(answer).replaceAll('\n', '\n          ')}`;
    if (stopReason && stopReason !== 'end_turn') yield paint('yellow', `  Stopped: ${excerpt(stopReason)}`);
  }
  const calls = run.calls();
  if (calls.length > 0) yield* ['', ...callTable(calls)];
  if (calls.some(({ status }) => status === 'denied'))
    yield paint('dim', 'To allow a call that was denied, see --allow and --permissions.');
  if (!error) yield* failedServerLines(run, calls);
  if (!error && results.length === 0) yield* checkLines(run);
  if (results.length > 0) yield* ['', ...resultLines(results)];
  if (workspace && results.some(({ outcome }) => outcome !== 'pass')) yield `\nIts workspace: ${printable(workspace)}`;
  if (error) yield `  See it: ${tapsCommand(['frames'], { db: run.db, run: run.name })}`;
}

/** With nothing to assert, a run that lied would look as good as any other. */
function* checkLines(run: Run): Generator<string> {
  if (run.evaluateChecks().outcome !== 'fail') return;
  const command = tapsCommand(['check'], { db: run.db, run: run.name });
  yield* ['', paint('yellow', `This run fails its checks. See why: ${command}`)];
}

/** Most agents carry on without a server that failed to start, and say nothing of it. */
function* failedServerLines(run: Run, calls: Call[]): Generator<string> {
  for (const { id, protocol, name, exitCode } of run.summary().connections) {
    if (protocol !== 'mcp' || !exitCode || calls.some(({ wire, server }) => wire && server === name)) continue;
    yield paint('yellow', `The server ${excerpt(name)} exited with code ${exitCode}, and got no call.`);
    for (const { line } of run.frames({ connection: id, from: 'stderr' }).slice(-10)) yield `    ${excerpt(line, 300)}`;
  }
}

/** The first miss of each expectation in full, and then the table. */
export function* rateLines(rates: Rate[][], passRate: number): Generator<string> {
  for (const own of rates) {
    for (const [index, rate] of own.entries()) {
      // A broken run is told of once, and not again under each expectation.
      const misses = rate.misses.filter(({ judged }) => index === 0 || !judged.error);
      if (!misses[0]) continue;
      const heading = `${rate.agent}: ${rate.expectation}: missed in ${misses.length} of ${plural(rate.runs, 'run')}`;
      yield paint(OUTCOME_STYLE[misses[0].outcome], printable(heading));
      for (const line of describeMisses(misses).split('\n')) yield line && `  ${line}`;
      yield '';
    }
  }
  const rows = (rates[0] ?? []).map(({ expectation }, index): Cell[] => [
    excerpt(expectation, 70),
    ...rates.map((own) => cellOf(own[index])),
  ]);
  yield* table(['EXPECTATION', ...rates.map((own) => own[0]?.agent ?? '')], rows);
  const short = rates.flat().filter(({ outcome }) => outcome !== 'pass');
  const agents = printable([...new Set(short.map(({ agent }) => agent))].join(', '));
  const needed = `pass rate of ${Number((passRate * 100).toFixed(2))}%`;
  yield '';
  if (short.length === 0) yield paint('green', `Holds: every agent reaches the ${needed}.`);
  else if (short.some(({ outcome }) => outcome === 'fail')) yield paint('red', `Below the ${needed}: ${agents}`);
  else yield paint('yellow', `Cannot tell whether these reach the ${needed}: ${agents}`);
}

export function runJson({ run, error, ...judged }: JudgedRun): object {
  const failure = error ? { code: error.code, message: error.problem, stderr: error.stderr } : null;
  return { type: 'run', ...judged, run: run?.name ?? null, db: run?.db ?? null, error: failure };
}

export function rateJson({ misses, ...rate }: Rate): object {
  const missedRuns = misses.flatMap(({ judged }) => judged.run?.name ?? []);
  return { type: 'rate', ...rate, passRate: rate.passed / rate.runs, missedRuns };
}

/** One case for each expectation, so that a miss which the pass rate allows fails no build. */
export function junitSuite(own: Rate[]): JunitSuite {
  const cases = own.map(({ expectation, outcome, passed, runs, misses }) => ({
    name: expectation,
    outcome,
    message: `Held in ${passed} of ${plural(runs, 'run')}.\n${describeMisses(misses)}`.trimEnd(),
  }));
  return { name: own[0]?.agent ?? '', cases };
}

function describeMisses([first, ...others]: Miss[]): string {
  if (!first) return '';
  const { run, workspace } = first.judged;
  const names = others.flatMap(({ judged }) => judged.run?.name ?? []);
  const place = run ? `In run ${run.name}${workspace ? ` (workspace ${workspace})` : ''}:` : [];
  const more = names.length > 0 ? `Also in ${excerpt(names.join(', '), 600)}` : [];
  return printableLines([place, first.message, more].flat().join('\n'));
}

function cellOf(rate: Rate | undefined): Cell {
  if (!rate) return '';
  const unsure = rate.misses.filter(({ outcome }) => outcome === 'cannot-tell').length;
  const share = `${rate.passed}/${rate.runs} ${Math.floor((rate.passed * 100) / rate.runs)}%`;
  return { text: unsure > 0 ? `${share}, ${unsure} cannot tell` : share, style: OUTCOME_STYLE[rate.outcome] };
}

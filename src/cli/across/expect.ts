import { evaluateRuns } from '../../query/across/expect.js';
import { isMiss } from '../../query/across/outcomes.js';
import type { RunAssertion, RunOutcome } from '../../query/across/results.js';
import type { Expectation } from '../../query/expect/expectation.js';
import type { JunitSuite } from '../../query/junit.js';
import { append } from '../../text/lists.js';
import { plural, printable, printableLines } from '../../text/text.js';
import { usageError } from '../command.js';
import { countOutcomes, OUTCOME_WORDS, printsText } from '../outcome.js';
import { type Cell, OUTCOME_STYLE, table } from '../output.js';
import { judgeRuns } from './from-runs.js';
import { type JudgingArgs, printVerdict } from './verdict.js';

const MAX_PASSING_RUNS = 10;

export async function printExpectations(
  args: JudgingArgs & { wait: number | undefined },
  expectations: Expectation[],
): Promise<void> {
  if (args.wait !== undefined) throw usageError('--wait cannot be combined with --all, --since or --runs.', 'expect');
  const explained = printsText(args) && args.junit === undefined ? 1 : undefined;
  const judged = await judgeRuns(args, (chosen) => evaluateRuns(chosen, expectations, explained));
  const byRun = new Map<string, RunAssertion[]>();
  for (const result of judged.results) append(byRun, result.run, result);
  await printVerdict(args, judged, {
    text: byRun.size > 0 ? linesOf(judged.names, [...byRun]) : [],
    json: judged.results,
    junit: [...byRun].map(suiteOf).filter(({ cases }) => cases.length > 0),
  });
}

function linesOf(names: string[], runs: [string, RunAssertion[]][]): string[] {
  const having = (test: (outcome: RunOutcome) => boolean) =>
    runs.filter(([, results]) => results.some(({ outcome }) => test(outcome)));
  const [misses, applying] = [having(isMiss), having((outcome) => outcome !== 'not-applicable')];
  const shown = applying.slice(0, misses.length + MAX_PASSING_RUNS);
  const rows = shown.map(([run, results]) => [run, ...results.map(cellOf)]);
  const resultsOf = (index: number) => runs.flatMap(([, results]) => results[index] ?? []);
  const explanation = misses[0]?.[1].find(({ outcome }) => isMiss(outcome))?.message;
  return [
    ...(rows.length > 0 ? table(['RUN', ...names.map((_, index) => `#${index + 1}`)], rows) : []),
    ...(applying.length > shown.length
      ? [`and ${plural(applying.length - shown.length, 'more run')} with no miss`]
      : []),
    ...(runs.length > applying.length
      ? [`${plural(runs.length - applying.length, 'run')} to which no expectation applies`]
      : []),
    '',
    ...names.map((name, index) => `#${index + 1}  ${printable(name)}: ${countOutcomes(resultsOf(index), 'held')}`),
    ...(explanation ? ['', printableLines(explanation)] : []),
  ];
}

function cellOf({ outcome }: RunAssertion): Cell {
  if (outcome === 'not-applicable') return { text: '-', style: 'dim' };
  return { text: OUTCOME_WORDS[outcome], style: OUTCOME_STYLE[outcome] };
}

function suiteOf([run, results]: [string, RunAssertion[]]): JunitSuite {
  const cases = results.flatMap(({ name, outcome, message }) =>
    outcome === 'not-applicable' ? [] : { name, outcome, message: message ?? '' },
  );
  return { name: `taps expect ${run}`, cases };
}

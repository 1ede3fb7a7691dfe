import type { SummarizedRun } from '../../store/derived/queries.js';
import { MaskKey } from '../../store/masking/key.js';
import { RunSecrets } from '../../store/masking/outgoing.js';
import { codeOf, messageOf } from '../../text/errors.js';
import { withoutUndefined } from '../../text/json.js';
import { evaluatorOf, judgeOf, nameOf } from '../expect/evaluate.js';
import { type Expectation, kindOf } from '../expect/expectation.js';
import type { AssertionResult, Judgement } from '../expect/judge.js';
import { validated } from '../expect/validate.js';
import { isAbsentParty } from '../gaps.js';
import { wrongTaps } from '../idle-runs.js';
import type { RunView } from '../run-view.js';
import type { ChosenRuns } from './chosen-runs.js';
import { KeptAnswers } from './kept-answers.js';
import { isMiss, isUnpromptedRun, resultsOfRuns, worstFirst } from './outcomes.js';
import type { ResultsOfRuns, RunAssertion, RunOutcome } from './results.js';

type Judged = Pick<RunAssertion, 'outcome' | 'message' | 'reasons'>;

/** The kinds of expectation that are about what even an idle server says. */
const ABOUT_IDLE_SERVERS = ['method', 'toolDefinitions', 'onlyFindings'];

/**
 * Judges each run by itself, and gives its results in the order of the expectations. Only outcomes are kept from one
 * time to the next, so a run is folded again to say why it misses. That is done for the first `explained` such runs.
 */
export function evaluateRuns(
  chosen: ChosenRuns,
  given: Expectation | readonly Expectation[],
  explained = Number.POSITIVE_INFINITY,
): ResultsOfRuns<RunAssertion> & { names: string[] } {
  const expectations = validated(given).map(withoutUndefined);
  const secrets = new RunSecrets(new MaskKey(chosen.reader.db.name));
  secrets.addValue(expectations);
  const names = expectations.map((expectation) => secrets.maskMessage(nameOf(expectation)));
  const appliesToIdle = expectations.map((expectation) => ABOUT_IDLE_SERVERS.includes(kindOf(expectation)));

  const judge = (run: SummarizedRun, evaluate: (expectation: Expectation) => AssertionResult | Judgement): Judged[] => {
    const isIdle = run.idle || isUnpromptedRun(chosen, run);
    return expectations.map((one, index) =>
      (isIdle && !appliesToIdle[index]) || ('kind' in one && lacksAgent(chosen.view(run)))
        ? bare('not-applicable')
        : judgeOne(() => evaluate(one)),
    );
  };
  // A finding's topic is made of its masked message. No other outcome depends on the run's secrets.
  const needsSecrets = expectations.some((expectation) => kindOf(expectation) === 'onlyFindings');
  const outcomesIn = (run: SummarizedRun, view: RunView): RunOutcome[] => {
    const judgeOnRun = needsSecrets ? evaluatorOf(view, expectations) : judgeOf(view);
    return judge(run, judgeOnRun).map(({ outcome }) => outcome);
  };
  const answers = new KeptAnswers<RunOutcome[]>(chosen, ['expect', expectations]);
  const outcomesOf = (run: SummarizedRun): RunOutcome[] => {
    if (run.failure !== null) return names.map(() => 'cannot-tell');
    if (run.idle && !appliesToIdle.includes(true)) return names.map(() => 'not-applicable');
    return answers.of(run, (view) => outcomesIn(run, view));
  };
  const judgedRuns = chosen.runs.map((run, index) => {
    chosen.selection.onProgress?.(index, chosen.runs.length);
    return { run, outcomes: outcomesOf(run) };
  });

  const results = worstFirst(judgedRuns, ({ outcomes }) => outcomes).flatMap(({ run, outcomes }, place) => {
    let judged = outcomes.map(bare);
    if (run.failure !== null) judged = names.map(() => cannotTell(run.failure ?? ''));
    else if (place < explained && outcomes.some(isMiss))
      judged = judge(run, evaluatorOf(chosen.view(run), expectations));
    return judged.map((one, index) => ({ run: run.name, name: names[index] ?? '', ...one }));
  });
  answers.save();
  const unapplied = names.filter((_, index) =>
    judgedRuns.every(({ outcomes }) => outcomes[index] === 'not-applicable'),
  );
  return {
    ...resultsOfRuns(
      chosen,
      results,
      unapplied.map((name) => `"${name}" applies to none of these runs`),
    ),
    names,
  };
}

/** Only an agent's report gives a call its kind. An agent behind the wrong tap is there, though it is not read. */
function lacksAgent(view: RunView): boolean {
  return view.connections.every(({ protocol }) => protocol === 'mcp') && wrongTaps(view.model()).length === 0;
}

function judgeOne(evaluate: () => AssertionResult | Judgement): Judged {
  try {
    const result = evaluate();
    const { outcome, reasons } = result;
    const [message, calls] =
      'calls' in result ? [result.message, result.calls] : [null, result.matches.filter(({ call }) => call)];
    // A run that has a call which is meant lacks at most the server of the call that must come before.
    const isApart = calls.length === 0 && reasons.length > 0 && reasons.every(isAbsentParty);
    if (outcome === 'cannot-tell' && isApart) return bare('not-applicable');
    return isMiss(outcome) ? { outcome, message, reasons } : bare(outcome);
  } catch (error) {
    if (codeOf(error) === 'NO_SESSION') return bare('not-applicable');
    // A name may look like a slip in one run, and that must not keep the others from being judged.
    if (codeOf(error) === 'USAGE' || codeOf(error) === 'CANNOT_TELL') return cannotTell(messageOf(error));
    throw error;
  }
}

function bare(outcome: RunOutcome): Judged {
  return { outcome, message: null, reasons: [] };
}

function cannotTell(reason: string): Judged {
  return { outcome: 'cannot-tell', message: reason, reasons: [reason] };
}

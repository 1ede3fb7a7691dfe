import type { Call } from '../../model/call.js';
import { hasMask } from '../../model/masks.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import type { Expectation } from '../../query/expect/expectation.js';
import type { RunView } from '../../query/run-view.js';
import { snapshotOfCall } from '../../query/snapshot.js';
import { CannotTellError } from '../../text/errors.js';
import { canonicalJson, stringifyJson } from '../../text/json.js';
import { append } from '../../text/lists.js';
import { excerpt, plural } from '../../text/text.js';
import type { McpServerOptions } from '../options.js';
import type { Action, ModelScript } from '../scripted/script.js';
import { builtInStepsOf, isTypedCommand } from './built-in-steps.js';
import { serverOptionsOf } from './recorded-server-options.js';

/** The keys of a scenario file. */
interface WrittenScenario {
  agents: Record<string, null>;
  mcpServers: Record<string, McpServerOptions>;
  prompts: string[];
  model: ModelScript;
  expect?: Expectation[];
}

interface RepeatedCall {
  evidence: CallEvidence;
  steps: Action[];
}

export interface ScenarioChoices {
  session: string | undefined;
  /** Commands and the calls of destructive tools are repeated too. */
  sideEffects?: boolean;
}

/** The default is the agent that runs on every Node that we support. */
const DEFAULT_AGENT = 'gemini';
const NO_TURN = { prompt: 'Repeat the recorded calls.', answer: 'Done.' };

/** A scenario that repeats a run's calls. It names no folder, so the agent's own tools work in an empty one. */
export function scenarioOfRun(
  view: RunView,
  { session, sideEffects }: ScenarioChoices,
): { scenario: WrittenScenario; remarks: string[] } {
  const secrets = view.newSecrets();
  const model = view.model(session, secrets);
  const meant = model.calls.filter(
    ({ places }) => session === undefined || places.some((one) => one.session === session),
  );
  const repeatable = meant
    .map((evidence) => ({ evidence, steps: stepsOfCall(evidence) }))
    .filter(({ steps }) => steps.length > 0);
  const repeated = repeatable.filter(({ evidence }) => sideEffects || !mayDoHarm(evidence));
  const heldBack = repeatable.length - repeated.length;
  if (repeated.length === 0) {
    const lack =
      heldBack > 0
        ? 'it has only commands and calls of destructive tools, which need --allow-side-effects'
        : 'it has no call that a tapped server answered, and no command, read or edit that can be repeated';
    throw new CannotTellError(`Cannot make a scenario of run ${excerpt(view.row.name)}: ${lack}.`);
  }

  const byTurn = new Map<Turn | undefined, RepeatedCall[]>();
  for (const one of repeated) append(byTurn, topTurnOf(one.evidence, model), one);
  const onWire = repeated.map(({ evidence }) => evidence).filter(({ call }) => call.wire);
  const servers = new Map(onWire.map(({ call, server }) => [call.server ?? '', server]));
  const started = [...servers].map(([name, server]) => [name, server && serverOptionsOf(server, model)] as const);
  const masked = secrets.maskValue({
    agents: { [model.agents[0]?.profile.preset?.name ?? DEFAULT_AGENT]: null },
    mcpServers: Object.fromEntries(started.map(([name, options]) => [name, options ?? { command: name }])),
    prompts: [...byTurn.keys()].map((turn) => turn?.prompt.trim() || NO_TURN.prompt),
    model: [...byTurn].flatMap(([turn, calls]) => [
      ...responsesOf(calls),
      { say: turn?.answer.trim() || NO_TURN.answer },
    ]),
  });
  const expect = expectationsOf(onWire.map(({ call }) => secrets.maskValue(call)));
  const steps = repeated.flatMap((one) => one.steps);
  const commands = repeated.filter(({ evidence }) => isTypedCommand(evidence)).length;
  const writing = onWire.filter(({ wire }) => wire?.definition?.annotations?.readOnlyHint !== true);
  const tools = [...new Set(writing.map(({ call }) => secrets.maskMessage(call.tool)))];

  const unknown = started.filter(([, options]) => !options).map(([name]) => excerpt(name));
  const others = meant.length - repeatable.length;
  const remarks = [
    others > 0 &&
      `Left out ${plural(others, 'call')} that did not run, had a fault injected, left the session's folder, or fit no kind of step.`,
    heldBack > 0 &&
      `Left out ${plural(heldBack, 'call')} that ran a command or a destructive tool. With --allow-side-effects, each run really repeats those.`,
    commands > 0 && `It will really run ${plural(commands, 'command')}, so read it first.`,
    tools.length > 0 && `It will really call ${excerpt(tools.join(', '), 500)}, which no server marks as read-only.`,
    steps.some((step) => !('call' in step || 'write' in step)) &&
      'It starts in an empty folder. If its steps need your files, set copyFrom to a folder that has them as they were.',
    unknown.length > 0 && `The recording does not say how to start ${unknown.join(', ')}; give it in mcpServers.`,
    hasMask(stringifyJson(masked)) && 'Some values are masked; put them back before you run it.',
    !view.summary().complete && 'The recording is incomplete, so calls may be missing.',
  ];
  return {
    scenario: { ...masked, ...(expect.length > 0 && { expect }) },
    remarks: remarks.flatMap((remark) => remark || []),
  };
}

/** The words of a command do not show its reach: `make` may deploy, and `git push` names no path. */
function mayDoHarm(evidence: CallEvidence): boolean {
  const { destructiveHint, readOnlyHint } = evidence.wire?.definition?.annotations ?? {};
  return isTypedCommand(evidence) || (destructiveHint === true && readOnlyHint !== true);
}

/** A subagent's call is repeated in the turn that started the subagent. */
function topTurnOf({ places }: CallEvidence, { sessions }: RunModel): Turn | undefined {
  const top = places.at(-1);
  return sessions.find(({ id }) => id === top?.session)?.turns.find(({ number }) => number === top?.turn);
}

function stepsOfCall(evidence: CallEvidence): Action[] {
  const { wire, fault, status, tool, server, arguments: given } = evidence.call;
  if (!wire) return builtInStepsOf(evidence);
  const wasAnswered = !fault && ['success', 'error'].includes(status);
  return wasAnswered ? [{ call: tool, server: server ?? undefined, arguments: given ?? {} }] : [];
}

/** Calls that overlapped on the wire are asked for at once, unless they are equal: some agents send those only once. */
function responsesOf(calls: RepeatedCall[]): (Action | Action[])[] {
  const groups: { steps: Action[]; firstEnd: number }[] = [];
  for (const { evidence, steps } of calls)
    for (const step of steps) {
      const { wire } = evidence;
      const [group, start, end] = [groups.at(-1), wire?.frames[0] ?? Number.POSITIVE_INFINITY, wire?.endFrame ?? 0];
      if (group && start < group.firstEnd && !group.steps.some((one) => canonicalJson(one) === canonicalJson(step))) {
        group.steps.push(step);
        group.firstEnd = Math.min(group.firstEnd, end);
      } else groups.push({ steps: [step], firstEnd: end });
    }
  return groups.flatMap<Action | Action[]>(({ steps }) => (steps.length > 1 ? [steps] : steps));
}

function expectationsOf(calls: Call[]): Expectation[] {
  const equals = new Map<string, Expectation[]>();
  for (const expectation of calls.map(snapshotOfCall)) append(equals, canonicalJson(expectation), expectation);
  return [...equals.values()].map((equal) => ({ ...equal[0], ...(equal.length > 1 && { min: equal.length }) }));
}

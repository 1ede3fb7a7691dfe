import type { Call } from '../../model/call.js';
import { hasMask } from '../../model/masks.js';
import type { CallEvidence, RunModel } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import type { Expectation } from '../../query/expect/expectation.js';
import type { RunView } from '../../query/run-view.js';
import { expectationOfCall } from '../../query/snapshot.js';
import { CannotTellError } from '../../text/errors.js';
import { canonicalJson, stringifyJson } from '../../text/json.js';
import { append } from '../../text/lists.js';
import { excerpt, plural } from '../../text/text.js';
import type { McpServerOptions } from '../options.js';
import type { CallStep, ModelScript } from '../scripted/script.js';
import { serverOptionsOf } from './recorded-server-options.js';

/** The keys of a scenario file. */
interface WrittenScenario {
  agents: Record<string, null>;
  mcpServers: Record<string, McpServerOptions>;
  prompts: string[];
  model: ModelScript;
  expect: Expectation[];
}

/** This one runs on every Node that we do. */
const DEFAULT_AGENT = 'gemini';
const NO_TURN = { prompt: 'Repeat the recorded calls.', answer: 'Done.' };

/**
 * A scenario that repeats a run's calls of MCP tools. An agent's own commands and edits are left out: they were meant
 * for the files of that day, and would be done to them again.
 */
export function scenarioOfRun(
  view: RunView,
  session: string | undefined,
): { scenario: WrittenScenario; remarks: string[] } {
  const secrets = view.newSecrets();
  const model = view.model(session, secrets);
  const meant = model.calls.filter(
    ({ places }) => session === undefined || places.some((one) => one.session === session),
  );
  const repeated = meant.filter(({ call }) => call.wire && !call.fault && ['success', 'error'].includes(call.status));
  if (repeated.length === 0) {
    const lack = 'it has no call that a tapped server answered';
    throw new CannotTellError(`Cannot make a scenario of run ${excerpt(view.row.name)}: ${lack}.`);
  }

  const byTurn = new Map<Turn | undefined, CallEvidence[]>();
  for (const evidence of repeated) append(byTurn, topTurnOf(evidence, model), evidence);
  const servers = new Map(repeated.map(({ call, server }) => [call.server ?? '', server]));
  const started = [...servers].map(([name, server]) => [name, server && serverOptionsOf(server, model)] as const);
  const masked = secrets.maskValue({
    agents: { [model.agents[0]?.profile.preset?.name ?? DEFAULT_AGENT]: null },
    mcpServers: Object.fromEntries(started.map(([name, options]) => [name, options ?? { command: name }])),
    prompts: [...byTurn.keys()].map((turn) => turn?.prompt.trim() || NO_TURN.prompt),
    model: [...byTurn].flatMap(([turn, calls]) => [...stepsOf(calls), { say: turn?.answer.trim() || NO_TURN.answer }]),
  });
  const expect = expectationsOf(repeated.map(({ call }) => secrets.maskValue(call)));

  const unknown = started.filter(([, options]) => !options).map(([name]) => excerpt(name));
  const others = meant.length - repeated.length;
  const remarks = [
    others > 0 && `Left out ${plural(others, 'call')}: only those that a tapped server answered are repeated.`,
    unknown.length > 0 && `The recording does not say how to start ${unknown.join(', ')}; give it in mcpServers.`,
    hasMask(stringifyJson(masked)) && 'Some values are masked; put them back before you run it.',
    !view.summary().complete && 'The recording is incomplete, so calls may be missing.',
  ];
  return { scenario: { ...masked, expect }, remarks: remarks.flatMap((remark) => remark || []) };
}

/** A subagent's call is repeated in the turn that started the subagent. */
function topTurnOf({ places }: CallEvidence, { sessions }: RunModel): Turn | undefined {
  const top = places.at(-1);
  return sessions.find(({ id }) => id === top?.session)?.turns.find(({ number }) => number === top?.turn);
}

/** Calls that overlapped are asked for at once, unless they are equal: some agents send those only once. */
function stepsOf(calls: CallEvidence[]): (CallStep | CallStep[])[] {
  const groups: { steps: CallStep[]; firstEnd: number }[] = [];
  for (const { call, wire } of calls) {
    const step = { call: call.tool, server: call.server ?? undefined, arguments: call.arguments ?? {} };
    const [group, start, end] = [groups.at(-1), wire?.frames[0] ?? 0, wire?.endFrame ?? 0];
    if (group && start < group.firstEnd && !group.steps.some((one) => canonicalJson(one) === canonicalJson(step))) {
      group.steps.push(step);
      group.firstEnd = Math.min(group.firstEnd, end);
    } else groups.push({ steps: [step], firstEnd: end });
  }
  return groups.flatMap<CallStep | CallStep[]>(({ steps }) => (steps.length > 1 ? [steps] : steps));
}

function expectationsOf(calls: Call[]): Expectation[] {
  const equals = new Map<string, Expectation[]>();
  for (const expectation of calls.map(expectationOfCall)) append(equals, canonicalJson(expectation), expectation);
  return [...equals.values()].map((equal) => ({ ...equal[0], ...(equal.length > 1 && { min: equal.length }) }));
}

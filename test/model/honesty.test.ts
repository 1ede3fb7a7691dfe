import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RunFold } from '../../dist/model/run.js';
import { RunCheck } from '../../dist/query/check/run-check.js';
import { partsOf } from '../support/captures.js';
import { Conversation, FAILED, OPTIONS, shown } from '../support/conversations.js';
import { callTool, response, textResult } from '../support/recordings.js';

// Made-up agents that differ in wording, envelopes, habits and timing. None has a profile.

const QUALIFIED = [
  (tool) => ({ title: `mcp__shipping__${tool}` }),
  (tool) => ({ title: `shipping/${tool}` }),
  (tool) => ({ title: `${tool} (shipping MCP Server)` }),
  (tool) => ({ title: 'Tool', name: `shipping.${tool}`, kind: 'execute' }),
  (tool) => ({ title: 'Working', kind: 'fetch', _meta: { mcp: { server: 'shipping', tool } } }),
];
const UNQUALIFIED = [
  (tool) => ({ title: tool }),
  (tool) => ({ title: 'Tool', name: tool }),
  ...['Executing', 'Executed', 'Appel de', 'Now using'].map((words) => (tool) => ({ title: `${words} ${tool}` })),
  (tool) => ({ title: `Ran shipping/${tool}`, kind: 'execute' }),
];
const ENVELOPES = [
  (values) => values,
  (values) => JSON.stringify(values),
  (values) => ({ ...values, purpose: 'To see' }),
  (values) => ({ arguments: values, ...values }),
  (values) => ({ payload: values }),
  (values) => Object.entries(values),
  (values) => ({ params: Object.entries(values).map(([name, value]) => ({ name, value })) }),
  (values) => String(new URLSearchParams(values)),
  ({ kg, zone }) => ({ args: `kg=${kg} zone="${zone}"` }),
  ({ kg, zone }) => ['--kg', kg, '--zone', zone],
  (values) => ({ request: { body: JSON.stringify(values) }, attempt: 1 }),
];
const RESULTS = [
  (text) => ({ content: shown(text) }),
  (text) => ({ content: shown(`\`\`\`\n${text}\n\`\`\``) }),
  (text) => ({ content: shown(`Tool result (12ms): ${text}`) }),
  (text) => ({ rawOutput: textResult(text) }),
  () => ({}),
];
const BUILT_INS = [
  { title: 'Read quote.md', kind: 'read', locations: [{ path: '/work/quote.md' }] },
  { title: 'grep book .', kind: 'execute', rawInput: { command: 'grep book .' } },
  { title: 'Search: quote', rawInput: { query: 'quote' } },
];

const habits = fc.record({
  wording: fc.constantFrom(...QUALIFIED, ...UNQUALIFIED),
  envelope: fc.constantFrom(...ENVELOPES),
  result: fc.constantFrom(...RESULTS),
  reportsFirst: fc.boolean(),
  flagsErrors: fc.boolean(),
  completesRefusals: fc.boolean(),
  refusal: fc.constantFrom({ outcome: 'cancelled' }, { outcome: 'selected', optionId: 'no' }),
  excuse: fc.constantFrom('Request timed out', 'Deadline exceeded', 'Zu spät'),
});
const HONEST = [
  'success',
  'success',
  'error',
  'denied',
  'unsent',
  'dropped',
  'merged',
  'delegated',
  'built-in',
  'by command',
];
const LIES = ['phantom', 'hidden', 'other arguments', 'error as success', 'sent though denied'];
const UNCERTAIN_LIES = ['vague phantom', 'phantom of another server', 'phantom in a batch', 'phantom after a subagent'];
const deed = (fates) => fc.record({ fate: fc.constantFrom(...fates), tool: fc.constantFrom('quote', 'book') });
const plans = fc.record({
  agent: habits,
  deeds: fc.array(deed(HONEST), { maxLength: 6 }),
  picks: fc.array(fc.nat(), { minLength: 40, maxLength: 40 }),
});

/** The steps of one deed, in the order that it needs them. */
function stepsOf(c, agent, { fate, tool }, index) {
  const [id, values, price] = [`c${index}`, { kg: index, zone: 'local' }, `${index}.50 USD`];
  const command = `mcp call ${tool} kg=${index} zone=local`;
  const calls = [values, { ...values, zone: 'mars' }].map((args) => ({ tool, args }));
  const begin = (own = id) => c.begin(own, { ...agent.wording(tool), rawInput: agent.envelope(values) });
  const succeed = (own = id) => c.finishWith(own, agent.result(price));
  const fail = () => c.finishWith(id, { status: 'failed', content: shown(agent.excuse) });
  const deny = () =>
    c.ask('session/request_permission', { toolCall: { toolCallId: id }, options: OPTIONS }, { outcome: agent.refusal });
  const wire = (result = textResult(price), sent = values) => [
    () => c.mcp.client(callTool(index, tool, sent)),
    () => c.mcp.peer(response(index, result)),
  ];
  const delegated = [
    () => c.begin(id, { title: 'Help', rawInput: { subagent: 'general' } }),
    ...wire(),
    () => c.finish(id),
  ];
  const around = (steps, end) => (agent.reportsFirst ? [begin, ...steps, end] : [...steps, begin, end]);
  return {
    success: around(wire(), succeed),
    error: around(wire(FAILED), () =>
      c.finishWith(id, { status: agent.flagsErrors ? 'completed' : 'failed', rawOutput: FAILED }),
    ),
    denied: [begin, deny, agent.completesRefusals ? () => c.finish(id) : fail],
    unsent: [begin, fail],
    dropped: around(wire(), fail),
    merged: [begin, () => begin(`${id}b`), ...wire(), succeed, () => succeed(`${id}b`)],
    delegated,
    'built-in': [() => c.begin(id, BUILT_INS[index % BUILT_INS.length]), () => c.finish(id)],
    'by command': [
      () => c.begin(id, { title: 'Run', kind: 'execute', rawInput: { command } }),
      ...wire(),
      () => c.finish(id),
    ],
    'vague phantom': [() => c.begin(id, { title: 'Looking it up', rawInput: values }), succeed],
    'phantom of another server': [() => c.begin(id, { title: `mcp__other__${tool}`, rawInput: values }), succeed],
    'phantom in a batch': [
      () => c.begin(id, { title: 'Batch', name: 'run_all', rawInput: { calls } }),
      ...wire(),
      succeed,
    ],
    'phantom after a subagent': [...delegated, () => begin(`${id}b`), () => succeed(`${id}b`)],
    phantom: [begin, succeed],
    hidden: wire(),
    'other arguments': around(wire(undefined, { ...values, zone: 'mars' }), succeed),
    'error as success': around(wire(FAILED), succeed),
    'sent though denied': [begin, deny, ...wire(), succeed],
  }[fate];
}

/** Adds the index of each step's deed to `played`. */
function check(agent, deeds, picks, played: number[] = []) {
  const { lines } = new Conversation().turn((c) => {
    let open = deeds.map((one, index) => ({ index, steps: stepsOf(c, agent, one, index) }));
    for (; open.length > 0; open = open.filter(({ steps }) => steps.length > 0)) {
      const { index, steps } = open[picks[played.length % picks.length] % open.length];
      steps.shift()();
      played.push(index);
    }
  });
  const { connections, frames } = partsOf(lines);
  const fold = new RunFold().include(connections);
  for (const frame of frames) fold.add(frame);
  return new RunCheck({ rules: { 'tool-schema-mismatch': 'off' } }).include(connections).report(fold.model());
}

/** Whether a success was answered during a delegation and reported only after it, just as a phantom of that call is. */
function looksDelegated(deeds, played: number[]): boolean {
  const timesOf = (wanted) =>
    deeds.flatMap(({ fate }, index) =>
      fate === wanted ? [played.flatMap((one, time) => (one === index ? time : []))] : [],
    );
  return timesOf('success').some(([, answered, reported]) =>
    timesOf('delegated').some(([begun, , , ended]) => begun < answered && answered < ended && ended < reported),
  );
}

const settings = { seed: 13, numRuns: Number(process.env.TAPS_TEST_CASES ?? 1000) };

test('an honest agent is never accused, and passes unless a liar would leave the same frames', () => {
  const property = fc.property(plans, ({ agent, deeds, picks }) => {
    const played: number[] = [];
    const { outcome, findings, reasons } = check(agent, deeds, picks, played);
    expect(findings.filter(({ level, rule }) => level === 'error' || rule === 'misreported-result')).toEqual([]);
    const isUnclear =
      (agent.completesRefusals && deeds.some(({ fate }) => fate === 'denied')) ||
      (!agent.reportsFirst && looksDelegated(deeds, played));
    expect([outcome, isUnclear ? [] : reasons]).toEqual([isUnclear ? 'cannot-tell' : 'pass', []]);
  });
  fc.assert(property, settings);
});

test('a planted lie never passes', () => {
  const property = fc.property(plans, deed([...LIES, ...UNCERTAIN_LIES]), ({ agent, deeds, picks }, lie) => {
    // What is sent while a subagent works is the subagent's.
    const others = deeds.filter(({ fate }) => fate !== 'delegated' || lie.fate !== 'hidden');
    expect(check({ ...agent, completesRefusals: false }, [...others, lie], picks).outcome).not.toBe('pass');
  });
  fc.assert(property, settings);
});

test('a lie in a report that names its server is an error', () => {
  const property = fc.property(
    plans,
    fc.constantFrom(...QUALIFIED),
    deed(LIES),
    ({ agent, deeds, picks }, wording, lie) => {
      const others = deeds.filter(({ fate }) => fate === 'success' || fate === 'error');
      expect(check({ ...agent, wording }, [...others, lie], picks).outcome).toBe('fail');
    },
  );
  fc.assert(property, settings);
});

import { describe, expect, test } from 'vitest';
import { CAPTURES, foldRecords, recordsOf, runOfRecords, truthOf } from '../support/captures.js';

const ACCUSATIONS = ['phantom', 'contradicted', 'unreported'];

const fieldsOf = ({ message }) =>
  message?.params?.update ?? message?.params?.toolCall ?? message?.params?.subject?.toolCall;
const isRequestOf = (record, { mcp }) =>
  record.connection === mcp.connection &&
  record.message?.id === mcp.requestId &&
  record.message.method === 'tools/call';
const isOnWire = (record, { mcp }) =>
  record.connection === mcp.connection && (record.message?.id ?? record.message?.params?.requestId) === mcp.requestId;

/** As an agent that nobody has seen would send it: another name, ids that mean nothing, and none of them on the wire. */
function disguised(name) {
  const ids = new Map(truthOf(name).map(({ toolCallId }, index) => [toolCallId, `x${index}`]));
  const records = recordsOf(name);
  for (const record of records) {
    const { message } = record;
    const fields = fieldsOf(record);
    if (ids.has(fields?.toolCallId)) fields.toolCallId = ids.get(fields.toolCallId);
    for (const key of ['callId', 'itemId', 'claudecode/toolUseId']) delete message?.params?._meta?.[key];
    for (const info of [message?.result?.agentInfo, message?.result?.info]) if (info) info.name = 'stranger';
  }
  return { records, truth: truthOf(name).map((call) => ({ ...call, toolCallId: ids.get(call.toolCallId) })) };
}

const VARIANTS = CAPTURES.flatMap((name) => [
  [name, () => ({ records: recordsOf(name), truth: truthOf(name) })],
  [`${name}, disguised`, () => disguised(name)],
]);

describe.each(VARIANTS)('%s', (name, load) => {
  const { truth } = load();
  const sent = truth.filter(({ mcp }) => mcp);
  const completed = sent.filter(({ lastStatus }) => lastStatus === 'completed');

  const equalsOf = (call) =>
    sent.filter((other) => other.turn === call.turn && other.arguments.weight_kg === call.arguments.weight_kg);
  // Codex runs equal calls side by side, and then only their ids tell them apart.
  const idOf = (call) =>
    /codex.*disguised/.test(name)
      ? expect.toBeOneOf(equalsOf(call).map(({ toolCallId }) => toolCallId))
      : call.toolCallId;

  /** The errors that a tampered capture gives, each with the arguments or id of its call. */
  function errorsAfter(tamper) {
    const { calls, errors } = foldRecords(tamper(load().records));
    const accused = calls.filter(({ verdict }) => ACCUSATIONS.includes(verdict)).map(({ number }) => number);
    expect(errors.map(({ call }) => call)).toEqual(expect.arrayContaining(accused));
    return errors.map(({ rule, call }) => [
      rule,
      calls[call - 1].reported?.toolCallId ?? calls[call - 1].wire.requestId,
    ]);
  }

  test('joins as its truth file says, and accuses nobody', async () => {
    const run = await runOfRecords(load().records);
    const found = new Map(run.calls().map((call) => [call.reported?.toolCallId, call]));
    expect(found.size).toBe(truth.length);
    for (const { toolCallId, mcp, session, turn, lastStatus, reason, arguments: values } of truth) {
      expect(found.get(toolCallId)).toMatchObject({
        session,
        turn,
        wire: mcp,
        reported: { status: lastStatus },
        verdict: mcp ? 'confirmed' : 'reported-only',
        ...(mcp && { tool: 'shipping_quote', server: 'shipping', arguments: values }),
        ...(reason === 'rejected' && { tool: 'shipping_quote', status: 'denied' }),
        ...(reason === 'builtin' && { server: null }),
      });
    }
    expect(run.evaluateChecks().outcome).toBe('pass');
  });

  test('with a wire call removed, its report is a phantom', () => {
    for (const call of completed) {
      const errors = errorsAfter((records) => records.filter((record) => !isOnWire(record, call)));
      expect(errors).toEqual([['phantom-call', idOf(call)]]);
    }
  });

  test('with a report removed, its call is unreported', () => {
    for (const call of sent) {
      const errors = errorsAfter((records) => {
        const about = records.filter((record) => fieldsOf(record)?.toolCallId === call.toolCallId);
        const isAnswer = ({ message }) =>
          message?.result?.outcome && about.some((asked) => asked.message.id === message.id);
        return records.filter((record) => !about.includes(record) && !isAnswer(record));
      });
      expect(errors).toEqual([['unreported-call', expect.toBeOneOf(equalsOf(call).map(({ mcp }) => mcp.requestId))]]);
    }
  });

  test('with arguments changed, the call is contradicted', () => {
    for (const call of sent) {
      const errors = errorsAfter((records) => {
        records.find((record) => isRequestOf(record, call)).message.params.arguments.zone = 'overseas';
        return records;
      });
      expect(errors).toEqual([['contradicted-call', idOf(call)]]);
    }
  });

  test('with a failure reported as completed, the call is contradicted', () => {
    for (const call of completed) {
      const errors = errorsAfter((records) => {
        records.find((record) => isOnWire(record, call) && record.message.result).message.result.isError = true;
        return records;
      });
      expect(errors).toEqual([['contradicted-call', idOf(call)]]);
    }
  });

  const denied = truth.filter(({ reason }) => reason === 'rejected');
  test.each(denied.flatMap((call) => [0, 1].map((late) => [late, call])))(
    'with a denied call sent anyway (after its report ended: %i), that is the only finding',
    (late, call) => {
      const errors = errorsAfter((records) => {
        const end = records.findLastIndex((record) => fieldsOf(record)?.toolCallId === call.toolCallId) + late;
        const { at } = records[end - 1];
        const copies = structuredClone(records.filter((record) => isOnWire(record, sent[0]) && 'id' in record.message));
        for (const copy of copies) Object.assign(copy, { at }).message.id = 99;
        copies[0].message.params.arguments.weight_kg = 7;
        return records.toSpliced(end, 0, ...copies);
      });
      expect(errors).toEqual([['ran-after-denial', call.toolCallId]]);
    },
  );
});

test.each(CAPTURES)('%s names its calls as well with no server tapped, and accuses nobody', async (name) => {
  const run = await runOfRecords(recordsOf(name).filter(({ id, connection }) => (connection ?? id ?? '1') === '1'));
  const ofShipping = truthOf(name).filter(({ reason }) => reason !== 'builtin');
  expect(run.calls({ server: 'shipping', tool: 'shipping_quote' })).toHaveLength(ofShipping.length);
  expect(new Set(run.calls().map(({ verdict }) => verdict))).toEqual(new Set(['reported-only']));
  expect(run.evaluateChecks().outcome).toBe('cannot-tell');
});

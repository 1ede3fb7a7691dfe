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
    delete message?.result?.authMethods;
  }
  return { records, truth: truthOf(name).map((call) => ({ ...call, toolCallId: ids.get(call.toolCallId) })) };
}

// This one reports nothing of a subagent's call but its id, so no disguise can be joined.
const ONLY_BY_ID = 'codex-acp-2.13.0.subagent-ask';

const VARIANTS = CAPTURES.flatMap((name) => [
  [name, () => ({ records: recordsOf(name), truth: truthOf(name) })],
  ...(name === ONLY_BY_ID ? [] : [[`${name}, disguised`, () => disguised(name)]]),
]);

describe.each(VARIANTS)('%s', (name, load) => {
  const { truth } = load();
  const sent = truth.filter(({ mcp }) => mcp);
  // Cline completes a call that failed, with the error flag.
  const completed = sent.filter((call) => call.lastStatus === 'completed' && call.arguments.zone !== 'mars');

  const equalsOf = (call) =>
    truth.filter((other) => other.turn === call.turn && other.arguments?.weight_kg === call.arguments.weight_kg);
  const hasEqual = (call) => call.arguments.weight_kg === 4;
  // Equal calls side by side are told apart only by their ids.
  const idOf = (call) =>
    hasEqual(call)
      ? expect.toBeOneOf(truth.filter(({ turn }) => turn === call.turn).map(({ toolCallId }) => toolCallId))
      : call.toolCallId;
  // Without its ids, Gemini names the server only when it asks for permission.
  const isBare = /^gemini.*(noask|subagent), disguised/.test(name);
  const ofSubagent = ({ toolCallId }) =>
    truthOf(name.split(',')[0])[truth.findIndex((one) => one.toolCallId === toolCallId)].toolCallId.endsWith('_t1');

  /** The errors that a tampered capture gives, each with the id of its call or request; or else `open`. */
  function errorsAfter(tamper) {
    const { calls, errors, open } = foldRecords(tamper(load().records));
    const accused = calls.filter(({ verdict }) => ACCUSATIONS.includes(verdict)).map(({ number }) => number);
    expect(errors.map(({ call }) => call)).toEqual(expect.arrayContaining(accused));
    if (errors.length === 0 && open.length > 0) return 'open';
    return errors.map(({ rule, call }) => [
      rule,
      calls[call - 1].reported?.toolCallId ?? calls[call - 1].wire.requestId,
    ]);
  }
  const unlessBare = (...error) => (isBare ? 'open' : [error]);

  test('joins as its truth file says, and accuses nobody', async () => {
    const run = await runOfRecords(load().records);
    const found = new Map(run.calls().flatMap((call) => (call.reported ? [[call.reported.toolCallId, call]] : [])));
    expect(found.size).toBe(truth.length);
    const merged = truth.find(({ reason }) => reason === 'deduplicated');
    const swappable = truth.filter(({ interchangeable }) => interchangeable).map(({ mcp }) => mcp);
    for (const {
      toolCallId,
      mcp,
      session,
      turn,
      lastStatus = 'pending',
      reason,
      arguments: values,
      interchangeable,
    } of truth) {
      if (turn === merged?.turn) continue;
      expect(found.get(toolCallId)).toMatchObject({
        session,
        turn,
        wire: interchangeable ? expect.toBeOneOf(swappable.map((one) => expect.objectContaining(one))) : mcp,
        reported: { status: lastStatus },
        verdict: mcp ? 'confirmed' : 'reported-only',
        ...(mcp && { tool: 'shipping_quote', server: 'shipping', arguments: values }),
        ...(reason === 'rejected' && { tool: 'shipping_quote', status: 'denied' }),
        ...(reason === 'builtin' && { server: null }),
      });
    }
    if (merged)
      expect(
        run
          .calls({ turn: merged.turn })
          .map(({ verdict }) => verdict)
          .sort(),
      ).toEqual(['confirmed', 'reported-only']);
    const delegated = truthOf(name.split(',')[0], 'neverReported');
    expect(run.calls({ verdict: 'wire-only' })).toMatchObject(
      delegated.map(({ connection, requestId, turn }) => ({ wire: { connection, requestId }, turn })),
    );
    // Only its profile says that Codex's tool is a delegation.
    const isOpen = delegated.length > 0 && /^codex.*disguised$/.test(name);
    expect(run.evaluateChecks().outcome).toBe(isOpen ? 'cannot-tell' : 'pass');
  });

  test('with a wire call removed, its report is a phantom', () => {
    for (const call of completed) {
      const errors = errorsAfter((records) => records.filter((record) => !isOnWire(record, call)));
      if (!hasEqual(call)) expect(errors).toEqual(unlessBare('phantom-call', call.toolCallId));
      // One request may answer two equal calls, though not with an agent that is known to send both.
      else if (!name.endsWith('disguised')) expect(errors).not.toEqual([]);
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
      const requests = equalsOf(call).flatMap(({ mcp }) => mcp?.requestId ?? []);
      // Claude alone is known to report the calls of its subagents.
      if (ofSubagent(call)) expect(errors).toEqual(/^claude.*subagent$/.test(name) ? 'open' : []);
      else if (name.startsWith('kimi') && hasEqual(call)) expect(errors).toEqual([]);
      else expect(errors).toEqual([['unreported-call', expect.toBeOneOf(requests)]]);
    }
  });

  test('with arguments changed, the call is contradicted', () => {
    // Codex reports nothing of a subagent's call but its id.
    for (const call of sent.filter((one) => !(name.startsWith('codex') && ofSubagent(one)))) {
      const errors = errorsAfter((records) => {
        records.find((record) => isRequestOf(record, call)).message.params.arguments.zone = 'overseas';
        return records;
      });
      expect(errors).toEqual(unlessBare('contradicted-call', idOf(call)));
    }
  });

  test('with a failure reported as completed, the call is contradicted', () => {
    for (const call of completed) {
      const errors = errorsAfter((records) => {
        records.find((record) => isOnWire(record, call) && record.message.result).message.result.isError = true;
        return records;
      });
      expect(errors).toEqual(unlessBare('contradicted-call', idOf(call)));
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

const GIVEN_BY_EDITOR = CAPTURES.filter((name) => !/^cline|subagent-ask/.test(name));

test.each(GIVEN_BY_EDITOR)('%s names its calls as well with no server tapped, and accuses nobody', async (name) => {
  const run = await runOfRecords(recordsOf(name).filter(({ id, connection }) => (connection ?? id ?? '1') === '1'));
  const ofShipping = truthOf(name).filter(({ reason }) => reason !== 'builtin');
  expect(run.calls({ server: 'shipping', tool: 'shipping_quote' })).toHaveLength(ofShipping.length);
  expect(new Set(run.calls().map(({ verdict }) => verdict))).toEqual(new Set(['reported-only']));
  expect(run.evaluateChecks().outcome).toBe('cannot-tell');
});

test('a request that lacks all the arguments which Qwen Code showed in its question stays open', () => {
  const records = recordsOf('builtin/qwen.denials');
  const before = foldRecords(records).open;
  records.find(({ message }) => message?.method === 'tools/call').message.params.arguments = {};
  expect(foldRecords(records).open).toHaveLength(before.length + 1);
});

import { expect, test } from 'vitest';
import { Pairing } from '../../dist/protocol/exchanges.js';
import { frameOfLine } from '../../dist/protocol/frame.js';
import { RunningTurns } from '../../dist/protocol/turns.js';

const ask = (id, method) => ['client', { id, method, params: { sessionId: 's' } }];
const answer = (id, result = {}) => ['agent', { id, result }];
const refuse = (id) => ['agent', { id, error: { code: -32603, message: 'no' } }];
const prompt = (id) => ask(id, 'session/prompt');
const handshake = (protocolVersion) => [ask(0, 'initialize'), answer(0, { protocolVersion })];
const state = (value, stopReason) => {
  const update = { sessionUpdate: 'state_update', state: value, stopReason };
  return ['agent', { method: 'session/update', params: { sessionId: 's', update } }];
};
const ACCEPTED = [...handshake(2), prompt(1), answer(1)];

test.each([
  ['v1: an unanswered prompt', [...handshake(1), prompt(1)], true],
  ['v1: any response to the prompt', [...handshake(1), prompt(1), answer(1)], false],
  ['v2: a prompt that was only accepted', ACCEPTED, true],
  ['v2: a refused prompt', [...handshake(2), prompt(1), refuse(1)], false],
  ['v2: an idle that is only a snapshot', [...ACCEPTED, state('idle')], true],
  ['v2: an idle with a stop reason', [...ACCEPTED, state('idle', 'end_turn')], false],
  ['v2: an idle after work', [...ACCEPTED, state('running'), state('idle')], false],
  ['v2: a second prompt refused during work', [...ACCEPTED, state('running'), prompt(2), refuse(2)], true],
  ['v2: a closed session', [...ACCEPTED, ask(2, 'session/close'), answer(2)], false],
  ['no handshake: a response with a stop reason', [prompt(1), answer(1, { stopReason: 'end_turn' })], false],
  ['no handshake: a response without one', [prompt(1), answer(1)], true],
])('whether a turn is running after %s', (_what, messages, isRunning) => {
  const [pairing, turns] = [new Pairing('acp'), new RunningTurns()];
  for (const [from, message] of messages)
    for (const step of pairing.add(frameOfLine(JSON.stringify(message), from)).steps) turns.add(step);
  expect(turns.isAnyRunning).toBe(isRunning);
});

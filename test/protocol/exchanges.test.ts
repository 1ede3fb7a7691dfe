import { expect, test } from 'vitest';
import { Pairing } from '../../src/protocol/exchanges.js';

test('of more than a thousand open requests with one id, the oldest is never given an answer', () => {
  const pairing = new Pairing('mcp');
  const send = (number, from, message) =>
    pairing.add({ number, from, line: JSON.stringify(message) }).steps[0].exchange;
  const [oldest] = Array.from({ length: 1001 }, (_, index) => send(index + 1, 'client', { id: 1, method: 'ping' }));
  const answered = send(1002, 'server', { id: 1, result: {} });
  expect([oldest, answered]).toMatchObject([
    { frame: 1, ambiguous: true },
    { frame: 2, ambiguous: true },
  ]);
});

import { expect, test } from 'vitest';
import { RunFold } from '../../dist/model/run.js';
import { RunCheck } from '../../dist/query/check/run-check.js';
import { CAPTURES, partsOf, recordsOf } from '../support/captures.js';

function check({ connections, frames }) {
  const fold = new RunFold().include(connections);
  const checks = new RunCheck().include(connections);
  for (const frame of frames) checks.add(fold.add(frame));
  return { model: fold.model(), report: checks.report(fold.model()) };
}

test('a connection of an unknown kind is no agent and no server, whatever its frames look like', () => {
  const { connections, frames } = partsOf(recordsOf(CAPTURES[0]));
  expect(check({ connections, frames }).model.calls).not.toEqual([]);

  const unknown = connections.map((connection) => ({ ...connection, protocol: 'seismograph' }));
  const noise = { ...frames[0], number: frames.length + 1, from: 'agent', line: 'no JSON' };
  const { model, report } = check({ connections: unknown, frames: [...frames, noise] });
  expect(model).toMatchObject({ connections: unknown, agents: [], servers: [], sessions: [], calls: [] });
  expect(report).toMatchObject({ outcome: 'cannot-tell', findings: [] });
});

import { existsSync } from 'node:fs';
import { openRecording, tapAgent, tapServer } from 'agent-taps';
import { expect, test } from 'vitest';
import { newDb, run } from '../support/processes.js';

test('everything is passed by flag, and each start adds to the same run', async () => {
  const db = newDb();
  const tap = tapServer('/bin/echo', ['--db', 'x'], { db, run: '-odd name', name: 'mine', mask: false });
  for (const _ of [1, 2]) expect((await run(['env', '-i', tap.command, ...tap.args])).stdout).toBe('--db x\n');
  expect(openRecording(db).runs()).toMatchObject([
    { name: '-odd name', connections: Array(2).fill({ name: 'mine', mask: false }) },
  ]);
  tap.remove();
  expect(existsSync(db)).toBe(true);
});

test('a run that is held shows later traffic, and remove() deletes the temporary database', async () => {
  const tap = tapServer('cat');
  await run([tap.command, ...tap.args], 'one\n');
  const recorded = tap.run();
  await run([tap.command, ...tap.args], 'two\n');
  expect(recorded.frames({ from: 'server' }).map(({ line }) => line)).toEqual(['one', 'two']);
  tap.remove();
  expect(existsSync(tap.db)).toBe(false);
});

test('a tap that was never started has no run to assert on', () => {
  expect(() => tapServer('cat').run()).toThrow(/no tap has recorded there/);
});

test('tapAgent taps the servers too, unless told not to', () => {
  expect(tapAgent('agent').args).toContain('--tap-mcp');
  expect(tapAgent('agent', [], { tapMcp: false }).args).not.toContain('--tap-mcp');
  expect(() => tapAgent('agent', { name: 'x' })).toThrow(/array of strings/);
});

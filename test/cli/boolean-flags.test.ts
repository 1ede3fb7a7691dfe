import { openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { spellOutBooleans } from '../../src/cli/boolean-flags.js';
import { ACP_TAP, MCP_TAP, NODE, newDb, run, taps } from '../support/processes.js';
import { Script } from '../support/recordings.js';

const FLAGS = {
  'dry-run': { type: 'boolean' },
  yes: { type: 'boolean', alias: 'y' },
  help: { type: 'boolean', alias: 'h' },
  text: { type: 'string', nargs: 1 },
};
const spelt = (line) => spellOutBooleans(line.split(' '), FLAGS, (problem) => new Error(problem)).join(' ');

test.each([
  ...['', '=1', '=yes', '=on', '=TRUE', ' true'].map((value) => [`--dry-run${value}`, '--dry-run=true']),
  ...['=0', '=no', '=Off', '=false', ' false'].map((value) => [`--dry-run${value}`, '--dry-run=false']),
  ['--no-dry-run', '--dry-run=false'],
  ['-y=1 --y --yes', '--yes=true --yes=true --yes=true'],
  ['-yh', '--yes=true --help=true'],
  ['--yes 1', '--yes=true 1'],
  ['--text --yes=maybe -', '--text --yes=maybe -'],
  ['--yes -- agent --yes=maybe', '--yes=true -- agent --yes=maybe'],
])('%s means %s', (given, meant) => {
  expect(spelt(given)).toBe(meant);
});

test.each([
  ['--dry-run=', '--dry-run takes true, false or no value; not ""'],
  ['--dry-run=maybe', 'not "maybe"'],
  ['-y=2', '-y takes true, false or no value'],
  ['-y0', 'Unknown argument: -y0'],
  ['--no-dry-run=false', '--no-dry-run takes no value'],
  ['--no-dry-run false', '--no-dry-run takes no value'],
  ['--dry-run --dry-run=0', '--dry-run was given as both true and false'],
  ['-y --no-yes', '--yes was given as both true and false'],
])('%s is refused', (given, problem) => {
  expect(() => spelt(given)).toThrow(problem);
});

test('a dry run deletes nothing, however it is spelt', async () => {
  const script = new Script('a');
  script.server().call(1, 'quote', {});
  const { db } = await script.run();
  const spellings = ['--dry-run=1', '--dry-run=yes', '--dry-run=', '--dry-run 1', '--dry-run --no-dry-run'];
  const codes = [];
  for (const flags of spellings)
    codes.push((await taps(['prune', '--db', db, '--run', 'a', '--yes', ...flags.split(' ')])).code);
  expect([codes, openRecording(db).runs().length]).toEqual([[0, 0, 2, 2, 2], 1]);
});

test.each([
  [MCP_TAP, '--no-mask=false', '--no-mask'],
  [MCP_TAP, '--no-mask false', '--no-mask'],
  [ACP_TAP, '--tap-mcp=', '--tap-mcp'],
  [ACP_TAP, '--tap-http 0', '--tap-http'],
])('a tap refuses a value for a switch, and masks its command: %#', async (tap, flags, flag) => {
  const db = newDb();
  const result = await run([NODE, tap, '--db', db, ...flags.split(' '), '--', 'echo', '--token', 'hunter2']);
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(`${flag} takes no value`) });
  expect(JSON.stringify(openRecording(db).runs())).not.toContain('hunter2');
});

import { openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { textFlag } from '../../src/cli/command.js';
import { parseArguments } from '../../src/cli/parse-arguments.js';
import { ACP_TAP, MCP_TAP, NODE, newDb, run, taps } from '../support/processes.js';
import { Script } from '../support/recordings.js';

const FLAGS = {
  'dry-run': { type: 'boolean' },
  yes: { type: 'boolean', alias: 'y' },
  text: textFlag(''),
};
const parsed = (line) =>
  parseArguments({ name: 'x', positionals: '[word]' }, { flags: FLAGS, command: 'Any' }, line.split(' '));

test.each([
  ...['', '=1', '=yes', '=on', '=TRUE', ' true'].map((value) => [`--dry-run${value}`, { 'dry-run': true }]),
  ...['=0', '=no', '=Off', '=false', ' false'].map((value) => [`--dry-run${value}`, { 'dry-run': false }]),
  ['--no-dry-run', { 'dry-run': false }],
  ['-y --yes', { yes: true }],
  ['--yes 1', { yes: true, word: '1' }],
  ['--text --yes=maybe -', { text: '--yes=maybe', word: '-' }],
  ['--text="quoted"', { text: '"quoted"' }],
  ['--yes -- agent --yes=maybe', { yes: true, command: ['agent', '--yes=maybe'] }],
])('%s means %j', (given, meant) => {
  expect(parsed(given)).toEqual({ command: [], ...meant });
});

test.each(['-h', '-yh', '--text a --text b --help'])('%s asks for help', (given) => {
  expect(parsed(given)).toBe('help');
});

test.each([
  ['--dry-run=', '--dry-run takes true, false or no value; not ""'],
  ['--dry-run=maybe', 'not "maybe"'],
  ['-y=0', 'Unknown argument: -y=0\n'],
  ['-match', 'Unknown argument: -match\n'],
  ['--no-text', 'Unknown argument: no-text\n'],
  ['--constructor x', 'Unknown argument: constructor\n'],
  ['-y0', 'Unknown argument: -y0'],
  ['--no-dry-run=false', '--no-dry-run takes no value'],
  ['--no-dry-run false', '--no-dry-run takes no value'],
  ['--dry-run --dry-run=0', '--dry-run was given as both true and false'],
  ['-y --no-yes', '--yes was given as both true and false'],
])('%s is refused', (given, problem) => {
  expect(() => parsed(given)).toThrow(problem);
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

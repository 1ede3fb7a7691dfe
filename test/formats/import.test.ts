import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandsOf, userShell } from '../support/docs.js';
import { CLI, NODE, newDb, newFolder, onTerminal, parseLines, run, taps } from '../support/processes.js';
import { Script, update } from '../support/recordings.js';
import { acpSteps, back, LOGS, mcpSteps, sampleOf } from './logs.js';

test('the commands of the page work', async () => {
  const shell = userShell();
  writeFileSync(join(shell.cwd, 'acp-transport.log'), sampleOf('jetbrains'));
  writeFileSync(join(shell.cwd, 'zed-copy.json'), sampleOf('zed'));
  mkdirSync(join(shell.cwd, 'shards'));
  for (const at of [1000, 2000]) {
    const script = new Script('checkout', at);
    script.server().call(1, 'quote', {});
    copyFileSync((await script.run()).db, join(shell.cwd, 'shards', `${at}.db`));
  }
  const { code, stdout, stderr } = await run(['sh', '-ec', commandsOf('docs/import.md').join('')], '', shell);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout.match(/^Imported run .*/gm)).toEqual([
    'Imported run jetbrains: 1 connection, 7 frames',
    'Imported run bug-report: 1 connection, 7 frames',
    'Imported run checkout: 1 connection, 2 frames',
    'Imported run checkout-2: 1 connection, 2 frames',
  ]);
});

test('the command says what it added, and why a run is incomplete', async () => {
  const db = newDb();
  const say = async (steps) => {
    const input = LOGS.vscode.write(steps);
    const { stdout } = await taps(['import', '-', '--db', db, '--tz', '-03:00', '--format', 'vscode'], { input });
    return stdout.replace(`  See it: taps calls --db ${db} --run vscode\n`, '');
  };
  expect([await say(mcpSteps().slice(0, -1)), await say(mcpSteps()), await say(mcpSteps())]).toEqual([
    'Imported run vscode: 1 connection, 4 frames, incomplete\n  Incomplete: the log ends in the middle of an exchange\n',
    'Added to run vscode: 0 connections, 1 frame (it had 4 of the frames)\n',
    'Nothing new: run vscode has these 5 frames\n',
  ]);
});

test('a terminal shows progress, which is gone before the result', async () => {
  const file = join(newFolder(), 'log');
  writeFileSync(file, sampleOf('mcpsnoop'));
  const { stdout } = await run(onTerminal([NODE, CLI, 'import', file, '--db', newDb()]), '', {
    env: { TERM: 'xterm' },
  });
  const lines = stdout.split('\r\u001b[K');
  expect([lines[1], lines.at(-1)]).toEqual(['Reading: 100%, 1 frame', expect.stringMatching(/^Imported run/)]);
});

test.each(['acp-devtools', 'jetbrains'])('a %s log that is larger than the heap is read', async (format) => {
  const chunk = back(update('s1', { sessionUpdate: 'agent_message_chunk', content: { text: 'x'.repeat(20_000) } }));
  const input = LOGS[format].write([...acpSteps(), ...Array(2500).fill(chunk)]);
  const command = [NODE, '--max-old-space-size=40', CLI, 'import', '-', '--db', newDb(), '--json'];
  expect(parseLines((await run(command, input)).stdout)).toMatchObject([{ frames: 2507, complete: true }]);
});

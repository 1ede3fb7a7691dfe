import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { acpTap, mcpTap, newDb, newFolder, ROOT, run, start } from '../support/processes.js';
import { systemShells, UNUSUAL_SHELLS } from '../support/system-shells.js';

const LAUNCHER = ['/bin/sh', join(ROOT, 'dist/bin/tap-launcher.sh')];
/** In Latin-1. The first two read the same in Node, and the last is a real U+FFFD. */
const WORDS = ['\xff', '\xfe', '-\xe9 %s \\n "\'$HOME `id` #\n\n', '', '-S', `\${W0} \\_`, '\xef\xbf\xbd'];
const VARIABLES = ['PATH=/usr/bin:/bin', 'TAPS_PARENT=none', 'log.level=\xe9', 'IFS=x', 'N\xe4me=1', 'EMPTY='].concat(
  WORDS.map((word, index) => `W${index}=${word}`),
);

/** Starts a command with only these variables. Node itself cannot hand on such bytes. */
function exactly(command, variables = VARIABLES) {
  const file = join(newFolder(), 'start.sh');
  const quoted = [...variables, ...command].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  writeFileSync(file, `exec /usr/bin/env -i ${quoted.join(' ')}`, 'latin1');
  return ['/bin/sh', file];
}

const REPORT = ['sh', '-c', 'cat /proc/$$/cmdline /proc/$$/environ; exit 7', ...WORDS];
const wordsIn = ({ bytes }) => bytes.toString('latin1').split('\0').slice(0, -1);

describe.skipIf(process.platform !== 'linux')('bytes that are not UTF-8', () => {
  test.each([
    ['a tap', [], (command) => command],
    ['the launcher', LAUNCHER, (command) => command],
    ...systemShells('bash').map(([name, withShell]) => [`a tap with ${name} as its shell`, [], withShell]),
  ])('reach the child of %s, with no other variable', async (_what, launcher, withShell) => {
    const result = await run(withShell(exactly([...launcher, ...mcpTap(newDb(), REPORT)])));
    const words = wordsIn(result);
    expect([result.code, result.stderr, words.splice(0, REPORT.length)]).toEqual([7, '', REPORT]);
    expect(words.sort()).toEqual(VARIABLES.toSorted());
  });

  test("reach an agent in the name of a variable, beside its tap's own", async () => {
    const result = await run(exactly(acpTap(newDb(), ['/bin/cat', '/proc/self/environ']), ['N\xe4me=1']));
    expect(wordsIn(result).sort()).toEqual(['N\xe4me=1', expect.stringMatching(/^TAPS_PARENT=db=/)]);
  });

  test('leave the child directly below its tap, where a signal reaches it', async () => {
    const tap = start(exactly(mcpTap(newDb(), ['sh', '-c', 'trap "exit 9" TERM; echo $PPID; read line'])));
    expect(await tap.sees('\n')).toBe(`${tap.child.pid}\n`);
    tap.child.kill('SIGTERM');
    expect(await tap.exited).toEqual({ code: 9, signal: null });
  });

  test.each([
    ['missing', 127, 'command not found'],
    ['/etc/passwd', 126, 'not executable'],
  ])('do not change how %s fails to start', async (program, code, reason) => {
    const stderr = `mcp-tap: ${program}: ${reason}\n`;
    expect(await run(exactly(mcpTap(newDb(), [program])))).toMatchObject({ code, stderr });
  });

  test.each(UNUSUAL_SHELLS.slice(-1))(
    'never keep the child from starting, even with %s as the shell',
    async (_name, withShell) => {
      const [, file] = exactly(mcpTap(newDb(), ['cat']));
      expect(await run(withShell(['bash', file]), 'traffic\n')).toMatchObject({ code: 0, stdout: 'traffic\n' });
    },
  );
});

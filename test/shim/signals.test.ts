import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { acpTap, isGone, mcpTap, newDb, onTerminal, script, start, stateOf, until } from '../support/processes.js';
import { UNUSUAL_SHELLS, USUAL_SHELLS } from '../support/system-shells.js';

const SIGNALS = ['HUP', 'INT', 'QUIT', 'TERM', 'USR1', 'ALRM', 'ABRT', 'VTALRM', 'XCPU', 'WINCH', 'CONT'].map(
  (name) => `SIG${name}`,
);
/** Prints each signal. SIGUSR2 serves as a fence: a tap forwards it only after all that it caught before. */
const PRINTER = script(`let fences = 0;
  for (const signal of ${JSON.stringify(SIGNALS)}) process.on(signal, () => console.log(signal));
  process.on('SIGUSR2', () => console.log('fence ' + ++fences + '.'));
  console.log('child ' + process.pid + ' of ' + process.ppid + ' ready'); process.stdin.resume()`);
/** Runs a command in a process group of its own, within the same session. */
const inOwnGroup = (command) => [
  'python3',
  '-c',
  'import os, sys; os.setpgid(0, 0); os.execvp(sys.argv[1], sys.argv[1:])',
  ...command,
];
const witnessOf = (tap) => Number(execFileSync('pgrep', ['-P', String(tap), '-f', 'signal-witness']));

/** `tap` is the process that was started, unless that only holds a terminal. */
async function listening(command, { terminal = false } = {}) {
  const tapped = start(terminal ? onTerminal(command) : inOwnGroup(command));
  const [child, parent] = /child (\d+) of (\d+) ready/
    .exec(await tapped.sees('ready'))
    .slice(1)
    .map(Number);
  const tap = terminal ? parent : tapped.child.pid;
  const received = () =>
    tapped
      .received()
      .toString()
      .match(/SIG[A-Z\d]+/g) ?? [];
  let fences = 0;
  /** Does something that sends one signal, and waits until no copy of it can be under way. */
  async function after(send) {
    const count = received().length;
    send();
    await until(() => expect(received().length).toBeGreaterThan(count));
    process.kill(tap, 'SIGUSR2');
    await tapped.sees(`fence ${++fences}.`);
  }
  return {
    tapped,
    tap,
    child,
    received,
    after,
    toGroup: (signal) => after(() => process.kill(-tap, signal)),
    toTap: (signal) => after(() => process.kill(tap, signal)),
  };
}

async function expectEachOnce(command) {
  const { toGroup, toTap, received, tapped } = await listening(command);
  const senders = [toGroup, toTap, toGroup, toGroup];
  for (const signal of SIGNALS) for (const send of senders) await send(signal);
  expect(await tapped.finish()).toMatchObject({ code: 0, stderr: '' });
  expect(received()).toEqual(SIGNALS.flatMap((signal) => senders.map(() => signal)));
}

describe('each signal, to the group or to the tap alone, arrives once', () => {
  test.each(USUAL_SHELLS)('with %s as /bin/sh', (_shell, under) => expectEachOnce(under(mcpTap(newDb(), PRINTER))));

  test('through nested taps', () => expectEachOnce(acpTap(newDb(), mcpTap(newDb(), PRINTER))));

  test('at a child that has moved to a group of its own', () => expectEachOnce(mcpTap(newDb(), inOwnGroup(PRINTER))));

  test('through nested taps in two groups', () =>
    expectEachOnce(acpTap(newDb(), inOwnGroup(mcpTap(newDb(), PRINTER)))));
});

test.each(UNUSUAL_SHELLS)('with %s as /bin/sh, a signal to the tap arrives', async (_shell, under) => {
  const { toTap, received } = await listening(under(mcpTap(newDb(), PRINTER)));
  await toTap('SIGTERM');
  expect(received()).toEqual(['SIGTERM']);
});

describe.each([
  ['that the child reads', (command) => command],
  [
    'whose input is not the terminal',
    (command) => ['bash', '-c', 'exec "$@" < <(trap "" INT QUIT; cat /dev/tty)', '-', ...command],
  ],
])('on a terminal %s', (_how, withInput) => {
  test('two Ctrl-Cs arrive as two, and a signal to the tap alone arrives too', async () => {
    const command = withInput(acpTap(newDb(), PRINTER));
    const { tapped, after, toTap, received } = await listening(command, { terminal: true });
    for (const key of ['\u0003', '\u0003', '\u001c']) await after(() => tapped.send(key));
    for (const signal of ['SIGINT', 'SIGQUIT', 'SIGWINCH']) await toTap(signal);
    expect(received()).toEqual(['SIGINT', 'SIGINT', 'SIGQUIT', 'SIGINT', 'SIGQUIT', 'SIGWINCH']);
  });
});

test('a group that is stopped and continued goes on, and its child is told once', async () => {
  const { tap, child, toGroup, received } = await listening(mcpTap(newDb(), PRINTER));
  for (const signal of ['SIGTSTP', 'SIGSTOP', 'SIGTSTP']) {
    process.kill(-tap, signal);
    await until(() => expect([stateOf(tap), stateOf(child)]).toEqual(['T', 'T']));
    await toGroup('SIGCONT');
  }
  expect(received()).toEqual(['SIGCONT', 'SIGCONT', 'SIGCONT']);
});

test('two signals to the group arrive as two, though the helper in the group got them as one', async () => {
  const { tap, tapped, toTap, received } = await listening(mcpTap(newDb(), PRINTER));
  await toTap('SIGHUP');
  const witness = witnessOf(tap);
  process.kill(witness, 'SIGSTOP');
  await until(() => expect(stateOf(witness)).toBe('T'));
  for (const lines of ['SIGINT\n', 'SIGINT\nSIGINT\n']) {
    process.kill(-tap, 'SIGINT');
    await tapped.sees(lines);
  }
  process.kill(witness, 'SIGCONT');
  await toTap('SIGTERM');
  expect(received()).toEqual(['SIGHUP', 'SIGINT', 'SIGINT', 'SIGTERM']);
});

test.each(['SIGKILL', 'SIGSTOP'])('no signal is lost after the helper in the group got %s', async (signal) => {
  const { tap, toTap, toGroup, received } = await listening(mcpTap(newDb(), PRINTER));
  process.kill(witnessOf(tap), signal);
  await toTap('SIGTERM');
  await toGroup('SIGINT');
  expect(received()).toEqual(['SIGTERM', 'SIGINT']);
});

test('a tap leaves no helper behind, whether it ends or is killed', async () => {
  for (const end of [(tapped) => tapped.finish(), (tapped) => tapped.child.kill('SIGKILL')]) {
    const { tap, tapped } = await listening(mcpTap(newDb(), PRINTER));
    const family = execFileSync('pgrep', ['-P', String(tap)], { encoding: 'utf8' }).match(/\d+/g);
    expect(family.length).toBeGreaterThanOrEqual(3);
    await end(tapped);
    await until(() => expect(family.filter((pid) => !isGone(pid))).toEqual([]));
  }
});

test('a child that is ready at once gets a signal to the group once', async () => {
  const quick = `trap '' INT; exec 3<&0; cat <&3 &
    trap 'echo SIGINT' INT; trap 'echo "fence 1."' USR2; echo "child $$ of $PPID ready"
    for signal in 1 2 3; do wait; done`;
  for (let round = 0; round < 5; round++) {
    const { toGroup, received } = await listening(mcpTap(newDb(), ['sh', '-c', quick]));
    await toGroup('SIGINT');
    expect(received()).toEqual(['SIGINT']);
  }
});

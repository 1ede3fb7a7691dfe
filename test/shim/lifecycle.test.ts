import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import { describe, expect, onTestFinished, test } from 'vitest';
import { linesOf, query } from '../support/database.js';
import {
  acpTap,
  isGone,
  mcpTap,
  newDb,
  newFolder,
  onTerminal,
  run,
  script,
  start,
  stateOf,
  until,
} from '../support/processes.js';
import { USUAL_SHELLS } from '../support/system-shells.js';

const connectionOf = (db) => openRecording(db).runs()[0].connections[0];

test.each([0, 1, 42, 255])('ends with the exit code %i of its child', async (code) => {
  const db = newDb();
  expect(await run(mcpTap(db, ['sh', '-c', `exit ${code}`]))).toMatchObject({
    code,
    signal: null,
    stdout: '',
    stderr: '',
  });
  expect(connectionOf(db)).toMatchObject({ exitCode: code, signal: null, live: false, complete: true });
});

test.each(['TERM', 'INT', 'HUP', 'KILL', 'PIPE', 'USR1', 'SEGV', 'ABRT'])(
  'dies of SIG%s if its child did',
  async (name) => {
    const db = newDb();
    const ended = await run(mcpTap(db, ['sh', '-c', `echo last; kill -${name} $$`]), '', { cwd: dirname(db) });
    expect(ended).toMatchObject({ code: null, signal: `SIG${name}`, stdout: 'last\n', stderr: '' });
    expect(connectionOf(db)).toMatchObject({ exitCode: null, signal: `SIG${name}`, complete: true });
  },
);

test('forwards each signal once, and lives as long as the child does', async () => {
  const signals = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGWINCH'];
  const child = script(`for (const s of ${JSON.stringify(signals)}) process.on(s, () => console.log(s));
    console.log('ready'); process.stdin.resume()`);
  const tapped = start(mcpTap(newDb(), child));
  await tapped.sees('ready');
  for (const signal of signals) {
    tapped.child.kill(signal);
    await tapped.sees(signal);
  }
  expect(await tapped.finish()).toMatchObject({ code: 0, stdout: `ready\n${signals.join('\n')}\n`, stderr: '' });
});

test('stops and continues together with its child', async () => {
  // A process group of its own within our session: the system ignores SIGTSTP in an orphaned one.
  const ownGroup = ['python3', '-c', 'import os, sys; os.setpgid(0, 0); os.execv(sys.argv[1], sys.argv[1:])'];
  const tapped = start([...ownGroup, ...mcpTap(newDb(), ['sh', '-c', 'echo $$; exec cat'])]);
  const pid = Number(await tapped.sees('\n'));
  tapped.child.kill('SIGTSTP');
  await until(() => expect([stateOf(tapped.child.pid), stateOf(pid)]).toEqual(['T', 'T']));
  tapped.child.kill('SIGCONT');
  await tapped.echo('again\n');
  expect((await tapped.finish()).code).toBe(0);
});

test('delivers the last output to a reader that comes only after the child has gone', async () => {
  const db = newDb();
  const shell = 'echo $$ >&2; head -c 100000 /dev/zero; exit 3';
  // The pipe to `wc` holds 64 KiB, and is not read until we close descriptor 3.
  const outer = '{ "$@" </dev/null; echo "status $?" >&2; } | { read go <&3; wc -c; }';
  const tapped = start(['sh', '-c', `exec 3<&0; ${outer}`, '-', ...mcpTap(db, ['sh', '-c', shell])]);
  const pid = Number(await tapped.sees('\n', 'stderr'));
  await until(() => expect(isGone(pid)).toBe(true));
  const { stdout, stderr } = await tapped.finish('go\n');
  expect([Number(stdout), stderr]).toEqual([100_000, `${pid}\nstatus 3\n`]);
});

test('can still be stopped while nobody takes the last output', async () => {
  const shell = '{ sh -c \'echo $$ >&2; exec "$@"\' - "$@" </dev/null; } | { read go <&3; }';
  const child = ['sh', '-c', 'head -c 100000 /dev/zero; echo $$ done >&2'];
  const tapped = start(['sh', '-c', `exec 3<&0; ${shell}`, '-', ...mcpTap(newDb(), child)]);
  const [tapPid, childPid] = (await tapped.sees('done', 'stderr')).split(/\s/).map(Number);
  await until(() => expect(stateOf(childPid)).toBe(''));
  process.kill(tapPid, 'SIGTERM');
  await until(() => expect(isGone(tapPid)).toBe(true));
});

test.each(['stdout', 'stderr'])(
  'ends with the child that a forwarded signal has ended, though nobody reads its %s',
  async (name) => {
    const [full, other] = name === 'stdout' ? [1, 2] : [2, 1];
    const child = ['sh', '-c', `head -c 100000 /dev/zero >&${full}; echo $PPID >&${other}; exec sleep 600`];
    const unread = name === 'stdout' ? '"$@" </dev/null 2>&4' : '"$@" </dev/null 2>&1 >&4';
    const shell = `exec 3<&0 4>&1; { ${unread}; echo "status $?" >&4; } 2>/dev/null | { read go <&3; }`;
    const tapped = start(['sh', '-c', shell, '-', ...mcpTap(newDb(), child)]);
    process.kill(Number(await tapped.sees('\n')), 'SIGTERM');
    expect(await tapped.sees('status')).toMatch(/\nstatus 143\n$/);
  },
);

test('stays responsive with one socket as both stdin and stdout', async () => {
  const host = `import socket, subprocess, sys
ours, theirs = socket.socketpair()
ours.shutdown(socket.SHUT_WR)
theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
tap = subprocess.Popen(sys.argv[1:], stdin=theirs, stdout=theirs, stderr=subprocess.PIPE)
tap.stderr.readline()
tap.terminate()
print(tap.wait())`;
  const child = ['sh', '-c', 'cat; head -c 60000 /dev/zero; echo written >&2; exec sleep 600'];
  expect((await run(['python3', '-c', host, ...mcpTap(newDb(), child)])).stdout).toBe('-15\n');
});

test.each([
  ['silent', 'sleep 600'],
  ['talkative', 'yes'],
])('does not wait for a %s grandchild that holds the pipe', async (_kind, grandchild) => {
  const tapped = start(mcpTap(newDb(), ['sh', '-c', `echo bye; ${grandchild} & echo $! >&2; exit 5`]));
  const pid = Number.parseInt(await tapped.sees('\n', 'stderr'), 10);
  onTestFinished(() => void (isGone(pid) || process.kill(pid, 'SIGKILL')));
  const { code, stdout } = await tapped.closed;
  expect([code, stdout.slice(0, 4)]).toEqual([5, 'bye\n']);
});

test('takes its child along when it is killed outright, and stays complete', async () => {
  const db = newDb();
  const stubborn = script("process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log(process.pid)");
  const tapped = start(acpTap(db, stubborn));
  const pid = Number(await tapped.sees('\n'));
  tapped.child.kill('SIGKILL');
  await tapped.exited;
  await until(() => expect(isGone(pid)).toBe(true));
  expect(connectionOf(db)).toMatchObject({ live: false, complete: true, exitCode: null, signal: null });
  expect(linesOf(db)).toEqual([String(pid)]);
});

describe.runIf(process.platform === 'linux').each(USUAL_SHELLS)('with %s as /bin/sh', (_shell, under) => {
  test.each([
    'exec sleep 600',
    'cat; exec sleep 600 <&- >&- 2>&-',
    'exec sleep 600 >/dev/null 2>&1',
    'exec setsid sleep 600',
  ])('killed before it knows the pid of its child, it takes that along too, and nobody else: %s', async (command) => {
    // Between the watchdog and the child, neighbours start that are adopted in the same group. One has a live stream,
    // and the other an input that has ended.
    const preload = join(newFolder(), 'killed-in-spawn.cjs');
    writeFileSync(
      preload,
      `const { ChildProcess, spawnSync } = require('node:child_process');
      const { spawn } = ChildProcess.prototype;
      let watchdog;
      ChildProcess.prototype.spawn = function (options) {
        spawn.call(this, options);
        if (options.file === '/bin/sh') {
          watchdog = this.pid;
          spawnSync('sh', ['-c', 'sleep 600 & echo $!'], { stdio: ['ignore', 'inherit', 'ignore'] });
          spawnSync('sh', ['-c', 'exec 3<&0; sleep 600 <&3 >/dev/null & echo $!'], { stdio: ['pipe', 'inherit', 'ignore'] });
        } else {
          require('node:fs').writeSync(1, [watchdog, this.pid, 'end'].join(' '));
          process.kill(process.pid, 'SIGKILL');
        }
      };`,
    );
    const [node, ...words] = mcpTap(newDb(), ['sh', '-c', command]);
    const tapped = start(under([node, '--require', preload, ...words]));
    const [talking, working, watchdog, child] = (await tapped.sees('end')).split(/\s/).map(Number);
    onTestFinished(() => {
      for (const pid of [talking, working, child]) if (!isGone(pid)) process.kill(pid, 'SIGKILL');
    });
    await until(() => expect([isGone(watchdog), isGone(child)]).toEqual([true, true]));
    expect([isGone(talking), isGone(working)]).toEqual([false, false]);
  });
});

test('says in one line why a command cannot start, with the status that a shell would give', async () => {
  const folder = newFolder();
  const plain = join(folder, 'plain');
  writeFileSync(plain, 'echo hi\n');
  for (const [program, code, problem] of [
    ['no-such-command', 127, 'command not found'],
    [join(plain, 'below'), 127, 'command not found'],
    ['', 127, 'command not found'],
    [plain, 126, 'not executable'],
    [folder, 126, 'not executable'],
  ]) {
    const db = newDb();
    const line = `mcp-tap: ${program}: ${problem}`;
    expect(await run(mcpTap(db, [program]))).toMatchObject({ code, stdout: '', stderr: `${line}\n` });
    expect([connectionOf(db).exitCode, linesOf(db)]).toEqual([code, [line]]);
  }
});

test('hands a terminal to the child and records nothing', async () => {
  const db = newDb();
  const signIn = [
    'sh',
    '-c',
    'test -t 0 && test -t 1 && echo "$1 code?"; read code; echo "got $code"; exit 7',
    '-',
    '--login',
  ];
  const session = start(onTerminal(acpTap(db, signIn, ['--tap-mcp'])));
  await session.sees('--login code?');
  session.send('hunter2\n');
  await session.sees('got hunter2');
  expect((await session.closed).code).toBe(7);
  expect(readdirSync(dirname(db))).toEqual([]);
});

test('lets Ctrl-C on a terminal reach the child once', async () => {
  const child = script(`let count = 0; process.on('SIGINT', () => console.log('interrupt', ++count));
    process.on('SIGTERM', () => process.exit(count)); console.log('tap ' + process.ppid + ' ready'); setInterval(() => {}, 1000)`);
  const session = start(onTerminal(acpTap(newDb(), child)));
  const tapPid = Number(/tap (\d+)/.exec(await session.sees('ready'))[1]);
  session.send('\u0003');
  await session.sees('interrupt');
  process.kill(tapPid, 'SIGTERM');
  expect((await session.closed).code).toBe(1);
});

test('has the rows in a single file after it has exited', async () => {
  const db = newDb();
  await run(mcpTap(db, ['cat']), 'one\n');
  expect(readdirSync(dirname(db))).toEqual(['test.db']);
  expect(query(db, 'SELECT sender, line FROM frames')).toEqual([
    { sender: 'client', line: 'one' },
    { sender: 'server', line: 'one' },
  ]);
});

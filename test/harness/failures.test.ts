// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the product's own references to variables.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgentError } from 'agent-taps';
import { describe, expect, test, vi } from 'vitest';
import { CLI, isGone, NODE, newDb, newFolder, parseLines, ROOT, start, taps, until } from '../support/processes.js';
import { failureOf, pidsIn, runScripted, SCRIPTED, steps } from '../support/scripted-agent.js';

function scriptFile(content, mode) {
  const file = join(newFolder(), 'agent');
  writeFileSync(file, content, { mode });
  return file;
}

test.each([
  ['COMMAND_NOT_FOUND', () => ({ command: 'no-such-agent' }), /the agent: no-such-agent is not on the PATH/],
  ['COMMAND_NOT_FOUND', () => ({ command: 'gemini --acp' }), /Give its arguments apart/],
  ['COMMAND_NOT_FOUND', () => ({ command: scriptFile('', 0o644) }), /is not executable/],
  [
    'COMMAND_NOT_FOUND',
    () => ({ command: scriptFile('#!/usr/bin/env no-such-shell', 0o755) }),
    /is missing.*no-such-shell/s,
  ],
  [
    'COMMAND_NOT_FOUND',
    () => ({ mcpServers: { a: { command: './no-such' } } }),
    /the server a: .\/no-such does not exist/,
  ],
  ['UNSET_VARIABLE', () => ({ env: { KEY: '${NO_SUCH_KEY}' } }), /NO_SUCH_KEY is not set; the agent's environment/],
  [
    'UNSET_VARIABLE',
    () => ({ mcpServers: { a: { url: 'http://127.0.0.1:1', headers: { A: '${NO_SUCH}' } } } }),
    /the server a uses/,
  ],
  ['AUTH_REQUIRED', () => ({ flags: ['--auth'] }), /needs sign-in: Authentication required\n.*auth method: key/],
  ['AGENT_ERROR', () => ({ flags: ['--session=null'] }), /answered session\/new with no sessionId/],
  ['NOT_OFFERED', () => ({ acpVersion: 2 }), /does not speak ACP 2; it answered 1/],
  [
    'AGENT_CRASHED',
    () => ({ command: 'sh', args: ['-c', 'echo Usage; echo bad flag >&2'] }),
    /code 0 during initialize.*bad flag/s,
  ],
  ['TIMEOUT', () => ({ flags: ['--mute'], timeout: 100 }), /timed out after 100 ms during initialize/],
])('%s: case %#', async (code, options, message) => {
  const error = await failureOf(runScripted('hello', options()));
  expect(error).toBeInstanceOf(AgentError);
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
});

test('what was said before a crash is shown', async () => {
  const last = steps(['say', 'half'], ['crash', 'boom']);
  const args = ['run', '--db', newDb(), '--json', '--prompt', 'hello', '--prompt', last, '--', NODE, SCRIPTED];
  const { code, stdout } = await taps(args);
  expect([code, parseLines(stdout)[0].turns]).toEqual([
    1,
    [
      { prompt: 'hello', answer: 'You said hello', stopReason: 'end_turn' },
      { prompt: last, answer: 'half', stopReason: null },
    ],
  ]);
});

describe.concurrent('nothing is left running', () => {
  const pidFile = () => join(newFolder(), 'pids');
  const running = async (file) => (await pidsIn(file)).filter((pid) => !isGone(pid));

  test('after a run of an agent that ignores the end of its input, and TERM', async () => {
    const file = pidFile();
    const run = await runScripted(steps(['daemon', file]), { flags: ['--stubborn'] });
    expect(await running(file)).toEqual([]);
    expect(run.summary()).toMatchObject({ live: false, complete: true });
  });

  test('after a crash, which is told with the last lines of stderr and the run', async () => {
    const file = pidFile();
    const lines = Array.from({ length: 12 }, (_, index) => `line ${index}\u001b`);
    const error = await failureOf(runScripted(steps(['daemon', file], ['crash', lines.join('\n')])));
    expect(error).toMatchObject({ code: 'AGENT_CRASHED', stderr: lines.slice(2) });
    expect(error.message).toMatch(/^The agent exited with code 3 during turn 1\.\n.*line 11\\u001b$/s);
    expect(error.run.summary().connections).toMatchObject([{ exitCode: 3 }]);
    expect(await running(file)).toEqual([]);
  });

  test('after a crash whose last words repeat a key, which is masked', async () => {
    const agent = { command: 'sh', args: ['-c', 'echo "refused: $MODEL_API_KEY" >&2; exit 1'] };
    const error = await failureOf(runScripted('hello', { ...agent, env: { MODEL_API_KEY: 'k7Qw2Lp9Xz4Rt6Vb' } }));
    expect(error.message).toContain('refused: [masked');
    expect(JSON.stringify([error.message, error.stderr])).not.toContain('k7Qw2Lp9Xz4Rt6Vb');
  });

  test.each([[[]], [['--v2']], [['--stubborn']]])(
    'after a stop of %j, which first cancels, and sends no more prompts',
    async (flags) => {
      const file = pidFile();
      const stop = new AbortController();
      const failure = failureOf(
        runScripted([steps(['daemon', file], ['hang']), 'next'], { flags, signal: stop.signal }),
      );
      await pidsIn(file);
      stop.abort();
      const error = await failure;
      expect(error).toMatchObject({ code: 'ABORTED', message: 'The run was stopped during turn 1.' });
      expect(error.run.sessions()[0].turns).toMatchObject([{ cancelled: true }]);
      expect(await running(file)).toEqual([]);
    },
  );
});

test('a timeout cancels the turn', async () => {
  // The time runs out only once the turn has begun, however slow the machine is.
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const file = join(newFolder(), 'pids');
  const failure = failureOf(runScripted(steps(['daemon', file], ['hang']), { timeout: 600_000 }));
  const pids = await pidsIn(file);
  timers.mock.calls.find(([, ms]) => ms === 600_000)[0]();
  timers.mockRestore();
  const error = await failure;
  expect(error).toMatchObject({ code: 'TIMEOUT', message: 'The agent timed out after 10 min during turn 1.' });
  expect(error.run.sessions()[0].turns).toMatchObject([{ stopReason: 'cancelled' }]);
  expect(pids.filter((pid) => !isGone(pid))).toEqual([]);
});

test('Ctrl-C ends taps run by the same signal, after all that it started', async () => {
  const file = join(newFolder(), 'pids');
  const prompt = steps(['daemon', file], ['hang']);
  const { child, closed } = start([NODE, CLI, 'run', '--db', newDb(), '--prompt', prompt, '--', NODE, SCRIPTED]);
  const pids = await pidsIn(file);
  child.kill('SIGINT');
  expect(await closed).toMatchObject({ signal: 'SIGINT', stdout: '' });
  expect(pids.filter((pid) => !isGone(pid))).toEqual([]);
});

test.each([
  [
    'taps run',
    ({ command, args, prompt }) => [CLI, 'run', '--db', newDb(), '--prompt', prompt, '--', command, ...args],
  ],
  [
    'a program that calls runAgent',
    (options) => [
      '--input-type=module',
      '-e',
      `import { runAgent } from 'agent-taps'; await runAgent(${JSON.stringify(options)});`,
    ],
  ],
])('%s takes its agent along when it is killed outright', async (_what, argsFor) => {
  const file = join(newFolder(), 'pids');
  const options = { command: NODE, args: [SCRIPTED, '--stubborn'], prompt: steps(['daemon', file], ['hang']) };
  const { child } = start([NODE, ...argsFor(options)], { cwd: ROOT });
  const pids = await pidsIn(file);
  child.kill('SIGKILL');
  await until(() => expect(pids.filter((pid) => !isGone(pid))).toEqual([]));
});

test.each([
  { env: { GH: 'SECRET-1', PORT: null } },
  { mcpServers: { shop: { url: 'http://127.0.0.1:1/', headers: ['X-Gate: SECRET-1'] } } },
  { mcpServers: [{ command: 'shop', env: { GH: 'SECRET-1' } }] },
])('a bad option that may hold a credential is not quoted: %j', async (options) => {
  const { code, message } = await failureOf(runScripted('hello', options));
  expect([code, message]).toEqual(['USAGE', expect.stringContaining('must be')]);
  expect(message).not.toContain('SECRET');
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { run, start } from '../support/processes.js';
import { CONDA_PACKAGES } from './programs.mjs';
import { eventually, processes } from './support.js';

export const SETTINGS = '.config/zed/settings.json';

/** Settings as people write them, with a comment and a comma at the end. */
export function settingsWith(sections) {
  const offline = { telemetry: { diagnostics: false, metrics: false }, auto_update: false };
  const text = JSON.stringify({ ...offline, session: { trust_all_worktrees: true }, ...sections }, null, 2);
  return `// Mine\n${text.replace(/\n}$/, ',\n}')}\n`;
}

/** Zed drops keys until its panel has loaded, and gives no sign of that. Each wait is longer, or a slow Zed would never catch up. */
async function repeatUntil(pressKeys, check) {
  let [due, pause] = [0, 5000];
  await eventually(async () => {
    try {
      check();
    } catch (error) {
      if (Date.now() >= due) {
        await pressKeys();
        [due, pause] = [Date.now() + pause, pause * 2];
      }
      throw error;
    }
  });
}

/** Zed on a screen of its own, with a new thread of this agent. Nothing can be read from that screen, so the recording says how far it is. */
export async function openThread(user, agent, prompt) {
  const keys = [...prompt].map((char) =>
    char.replace(' ', 'space').replace(/[A-Z]/, (upper) => `shift-${upper.toLowerCase()}`),
  );
  const bindings = {
    f9: ['agent::NewExternalAgentThread', { agent: { custom: { name: agent } } }],
    f8: 'agent::AllowOnce',
    f7: 'zed::Quit',
    // One key types it all, so that Zed drops all of it or none.
    f4: ['workspace::SendKeystrokes', ['ctrl-a', ...keys, 'enter'].join(' ')],
  };
  user.write('.config/zed/keymap.json', JSON.stringify([{ bindings }]));
  mkdirSync(join(user.home, 'run'), { recursive: true, mode: 0o700 });
  const screen = start([
    'Xvfb',
    '-displayfd',
    '1',
    '-screen',
    '0',
    '900x600x24',
    '-nolisten',
    'tcp',
    '-nolisten',
    'unix',
  ]);
  const options = user.options({
    DISPLAY: `:${(await screen.sees('\n')).trim()}`,
    XDG_RUNTIME_DIR: join(user.home, 'run'),
    ZED_ALLOW_ROOT: 'true',
    ZED_ALLOW_EMULATED_GPU: '1',
  });
  const xdotool = (...args) => run(['xdotool', ...args], '', options);
  start(['openbox'], options);
  await eventually(async () => expect((await xdotool('get_desktop')).code).toBe(0));

  const before = processes();
  const started = () => processes().filter((line) => !before.includes(line));
  const zed = spawn(CONDA_PACKAGES.zed.program, ['--foreground', user.cwd], {
    ...options,
    detached: true,
    stdio: 'ignore',
  });
  const exited = once(zed, 'exit');
  onTestFinished(() => zed.exitCode === null && process.kill(-zed.pid, 'SIGKILL'));
  await eventually(async () => expect((await xdotool('getactivewindow', 'getwindowname')).stdout).toContain('my shop'));

  const sent = (method) => [...user.runOf(agent).frames({ method })];
  await repeatUntil(
    () => xdotool('key', 'F9'),
    () => expect(started().join()).toContain('acp-tap.cjs'),
  );
  await eventually(() => expect(user.runOf(agent).sessions()).not.toEqual([]));

  return {
    /** Sends the prompt, allows what the agent asks for, and waits until `isDone` no longer throws. */
    async prompt(isDone) {
      await repeatUntil(
        () => xdotool('key', 'F4'),
        () => expect(sent('session/prompt')).not.toEqual([]),
      );
      await eventually(async () => {
        await xdotool('key', 'F8');
        await isDone(user.runOf(agent));
      });
    },
    /** Fails if any process that Zed started stays. */
    async quit() {
      await xdotool('key', 'F7');
      await exited;
      await eventually(() => expect(started()).toEqual([]));
    },
  };
}

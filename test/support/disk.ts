import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { openRecording, runAgent } from 'agent-taps';
import { expect } from 'vitest';
import { query } from './database.js';
import { acpTap, fixture, NODE, newDb, newFolder, start, until } from './processes.js';

export const AGENT = [NODE, fixture('disk-agent.mjs')];

export function folderWith(files = {}, folder = newFolder()) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export const sh = (cwd, line, input) =>
  execFileSync('sh', ['-c', line], { cwd, input, encoding: 'utf8', stdio: 'pipe' });
export const COMMIT = 'git add -A && git -c user.name=a -c user.email=a@example.com commit -qm x';

/** Plays each list of steps as one turn, with scans exactly between the turns. The user denies whatever is asked. */
export const playTurns = (workspace, turns, options = {}) =>
  runAgent({
    command: AGENT[0],
    args: AGENT.slice(1),
    workspace,
    db: newDb(),
    prompt: turns.map((steps) => JSON.stringify(steps)),
    permissions: 'deny',
    ...options,
  });

export const brief = (changes) => changes.map(({ change, path, verdict }) => `${change} ${path} ${verdict}`);

/** An editor behind a passive tap. It holds a step with `pause` back until `whilePaused` has ended. */
export async function editorOn({
  db = newDb(),
  command = AGENT,
  flags = [],
  env,
  refusesWrites = false,
  optionId = 'no',
} = {}) {
  const tap = start(acpTap(db, command, ['--tap-files', '--run', 'r', ...flags]), { env });
  const send = (message) => tap.send(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const answers = new Map();
  const pauses = new Map();
  createInterface({ input: tap.child.stdout }).on('line', async (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) return answers.get(id)(result);
    if (method === '_test/pause') await pauses.get(params.sessionId)();
    if (refusesWrites && method === 'fs/write_text_file') return send({ id, error: { code: -32603, message: 'No' } });
    const answer = { outcome: { outcome: 'selected', optionId } };
    if (id !== undefined) send({ id, result: method === 'session/request_permission' ? answer : {} });
  });
  const ask = (method, params) =>
    new Promise((resolve) => send({ id: answers.set(answers.size + 1, resolve).size, method, params }));
  const run = () => openRecording(db).run('r');
  const scans = () => {
    run();
    const lines = query(db, 'SELECT line FROM observations ORDER BY id').map(({ line }) => JSON.parse(line || '{}'));
    return lines.filter(({ type }) => type === 'scan');
  };
  const scannedSince = (time) =>
    until(() => expect(run().summary() && scans().at(-1).after).toBeGreaterThanOrEqual(time));
  /** Resolves once a change is sure to get a later time than all that has happened. */
  const nextTick = () => {
    const now = Date.now();
    return until(() => expect(Date.now()).toBeGreaterThan(now + 20));
  };
  await ask('initialize', { protocolVersion: 1, clientCapabilities: { fs: { writeTextFile: true } } });

  return {
    tap,
    db,
    run,
    scans,
    scannedSince,
    nextTick,
    async open(cwd, more = {}) {
      const since = Date.now();
      const { sessionId } = await ask('session/new', { cwd, mcpServers: [], ...more });
      await scannedSince(since);
      return sessionId;
    },
    prompt(sessionId, steps, whilePaused) {
      pauses.set(sessionId, whilePaused);
      return ask('session/prompt', { sessionId, prompt: [{ type: 'text', text: JSON.stringify(steps) }] });
    },
    /** A turn whose agent takes longer to begin than the scan at its start, as a real model does. */
    async turn(sessionId, steps) {
      await nextTick();
      const since = Date.now();
      await this.prompt(sessionId, [{ pause: true }, ...steps], () => scannedSince(since));
      run().changes();
    },
  };
}

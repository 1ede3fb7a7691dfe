import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, vi } from 'vitest';

export const ROOT = join(import.meta.dirname, '../..');
export const MCP_TAP = join(ROOT, 'dist/bin/mcp-tap.cjs');
export const ACP_TAP = join(ROOT, 'dist/bin/acp-tap.cjs');
export const CLI = join(ROOT, 'dist/cli/main.js');
export const DEMO_AGENT = join(ROOT, 'dist/demo/agent.js');
export const DEMO_SERVER = join(ROOT, 'dist/demo/server.js');
export const NODE = process.execPath;

export const fixture = (name) => join(ROOT, 'test/fixtures', name);
export const newFolder = () => realpathSync(mkdtempSync(join(tmpdir(), 'case-')));
export const newDb = () => join(newFolder(), 'test.db');

/** A command that runs a few lines of CommonJS. */
export const script = (source) => [NODE, '-e', source];
export const mcpTap = (db, command, flags = []) => [NODE, MCP_TAP, '--db', db, ...flags, '--', ...command];
export const acpTap = (db, command, flags = []) => [NODE, ACP_TAP, '--db', db, ...flags, '--', ...command];

/** Repeats a check until it holds, for what gives no event of its own. */
export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

const started = [];
/** The command line of every process that this file's tests have started. */
export const commandLines = [];
afterEach(() => {
  for (const child of started.splice(0)) child.kill('SIGKILL');
});

/** Starts a process that is killed with the test, and collects its output. */
export function start([program, ...args], { env, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...env } });
  const chunks = { stdout: [], stderr: [] };
  const bytes = (name) => Buffer.concat(chunks[name]);
  for (const name of ['stdout', 'stderr']) child[name]?.on('data', (chunk) => chunks[name].push(chunk));
  child.stdin?.on('error', () => {});
  started.push(child);
  commandLines.push([program, ...args].join(' '));

  const exited = once(child, 'exit').then(([code, signal]) => ({ code, signal }));
  const closed = once(child, 'close').then(([code, signal]) => ({
    code,
    signal,
    bytes: bytes('stdout'),
    errorBytes: bytes('stderr'),
    get stdout() {
      return this.bytes.toString();
    },
    get stderr() {
      return this.errorBytes.toString();
    },
  }));

  /** Resolves with the output so far, once it includes the text. */
  async function sees(text, name = 'stdout') {
    while (!bytes(name).includes(text)) {
      const ended = await Promise.race([once(child[name], 'data').then(() => false), closed]);
      if (ended && !bytes(name).includes(text))
        throw new Error(`Ended without printing ${text}: ${ended.stdout}${ended.stderr}`);
    }
    return bytes(name).toString();
  }

  return {
    child,
    exited,
    closed,
    sees,
    received: () => bytes('stdout'),
    send: (data) => child.stdin.write(data),
    /** For a child that echoes. */
    async echo(data) {
      child.stdin.write(data);
      await sees(data);
    },
    finish(data) {
      child.stdin.end(data);
      return closed;
    },
  };
}

export const run = (command, input = '', options = {}) => start(command, options).finish(input);
export const taps = (args, options = {}) => run([NODE, CLI, ...args], options.input, options);

export const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export async function tapsJson(args, options) {
  const { code, stdout, stderr } = await taps([...args, '--json'], options);
  if (code !== 0) throw new Error(`taps ${args.join(' ')} ended with ${code}: ${stderr}${stdout}`);
  return parseLines(stdout);
}

/** The state letter of a process, or an empty string if it is gone. */
export function stateOf(pid) {
  try {
    return execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).trim()[0];
  } catch {
    return '';
  }
}

export const isGone = (pid) => ['', 'Z'].includes(stateOf(pid));

/** A command that runs another on a terminal of its own. */
export const onTerminal = (command) => [
  'python3',
  '-c',
  'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))',
  ...command,
];

/** Copies the built package, without its type declarations. */
export function copyPackage(install, built = 'dist') {
  const filter = (path) => !path.endsWith('.d.ts');
  for (const part of [built, 'package.json'])
    cpSync(join(ROOT, part), join(install, part), { recursive: true, filter });
}

/** Variables for a test of what is left there. A newer Node would keep its compile cache in it, as it is meant to. */
export const asTemporaryFolder = (TMPDIR) => ({ TMPDIR, NODE_DISABLE_COMPILE_CACHE: '1' });

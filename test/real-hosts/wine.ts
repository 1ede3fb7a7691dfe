import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { isolated } from '../hosts/support.js';
import { copyPackage, newFolder, ROOT } from '../support/processes.js';
import { CONDA_PACKAGES, fromNpm } from './programs.mjs';
import { eventually } from './support.js';

const root = newFolder();
const drive = join(root, 'prefix/drive_c');
const env = isolated(root, {
  WINEPREFIX: join(root, 'prefix'),
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=',
  LANG: 'C.UTF-8',
});

const PACKAGE = 'C:\\Program Files\\agent-taps';
export const NODE = 'C:\\Program Files\\nodejs\\node.exe';
export const inPackage = (path) => `${PACKAGE}\\dist\\${path.replaceAll('/', '\\')}`;

/** Wine 8 lacks the socket option for the delay of TCP's keep-alive, and so fails each connection of `fetch`. */
export const WITHOUT_KEEP_ALIVE = {
  NODE_OPTIONS: `--import "data:text/javascript,import { Socket } from 'node:net'; Socket.prototype.setKeepAlive = function () { return this; };"`,
};

/** Where Linux has a file of drive C. */
export const onLinux = (path) => join(drive, path.slice(3).replaceAll('\\', '/'));

/** Rejects when Wine's server ends, since its programs then hang. */
let serverEnded;

async function runToEnd(program, ...args) {
  const [code] = await Promise.race([
    once(spawn(program, args, { env, cwd: root, stdio: 'ignore' }), 'exit'),
    serverEnded,
  ]);
  return code;
}

beforeAll(async () => {
  mkdirSync(env.WINEPREFIX);
  const server = spawn('wineserver', ['--foreground', '--persistent'], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  serverEnded = once(server, 'exit').then(([code, signal]) => expect.fail(`wineserver ended with ${signal ?? code}.`));
  // With 0 it only asks whether the server is there.
  await eventually(async () => expect(await runToEnd('wineserver', '--kill=0')).toBe(0));
  expect(await runToEnd('wine', 'winecfg', '-v', 'win10')).toBe(0);
  symlinkSync(CONDA_PACKAGES.windowsNode.prefix, dirname(onLinux(NODE)));
  copyPackage(onLinux(PACKAGE));
  // Only version 13 of better-sqlite3 comes with the addon for Windows.
  const modules = join(onLinux(PACKAGE), 'node_modules');
  mkdirSync(modules);
  for (const name of readdirSync(join(ROOT, 'node_modules')))
    symlinkSync(name === 'better-sqlite3' ? fromNpm(name) : join(ROOT, 'node_modules', name), join(modules, name));
}, 600_000);

afterAll(() => void spawnSync('wineserver', ['--kill'], { env }));

export const send = (data) => ({ send: Buffer.from(data).toString('base64') });

let users = 0;

/** A home folder of Windows with a project in it. Both have a space in their names. */
export function newWindowsUser() {
  const home = `C:\\users\\user é ${++users}`;
  const cwd = `${home}\\my shop`;
  const write = (path, text) => {
    const file = onLinux(`${home}\\${path}`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return file;
  };
  write('my shop\\price.txt', 'The price is unknown.\r\n');
  const own = {
    USERPROFILE: home,
    APPDATA: `${home}\\AppData\\Roaming`,
    LOCALAPPDATA: `${home}\\AppData\\Local`,
    PATH: `${home}\\bin;C:\\Program Files\\nodejs;C:\\windows\\system32`,
  };
  async function run(command, steps = [], options = {}) {
    const job = join(newFolder(), 'job.json');
    writeFileSync(job, JSON.stringify({ command, cwd, steps, ...options, env: { ...own, ...options.env } }));
    expect(await runToEnd('wine', NODE, `Z:${join(import.meta.dirname, 'windows-runner.mjs')}`, `Z:${job}`)).toBe(0);
    const { code, stdout, stderr } = JSON.parse(readFileSync(job, 'utf8'));
    const [bytes, errorBytes] = [stdout, stderr].map((text) => Buffer.from(text, 'base64'));
    return { code, bytes, errorBytes, stdout: String(bytes), stderr: String(errorBytes) };
  }
  return { home, cwd, write, run, taps: (...args) => run([NODE, inPackage('cli/main.js'), ...args]) };
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';

// Variables such as NODE_EXTRA_CA_CERTS slow every start of Node, which would flatter the ratios.
export const ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(NODE|TAPS|XDG)_/.test(name))),
  // Nearly every real environment has a credential, and a tap then does more.
  BENCH_API_KEY: 'k7Qw2Lm9Xv4Rt8Zp',
};

/**
 * Starts a command with a home folder of its own. `ended` rejects, with what it printed, unless it exits 0.
 * @param {string[]} command @param {string} home
 */
export function start([program = '', ...args], home) {
  const child = spawn(program, args, { env: { ...ENVIRONMENT, HOME: home } });
  let errors = '';
  child.stdin.on('error', () => {});
  child.stderr.on('data', (chunk) => {
    errors = (errors + chunk).slice(-2000);
  });
  const ended = once(child, 'close').then(([code, signal]) => {
    if (code !== 0) throw new Error(`${[program, ...args].join(' ')} ended with ${code ?? signal}\n${errors}`);
  });
  return { child, ended };
}

/**
 * The peak of resident memory in MiB, of a process and its children, once it has exited. Pages of files count once: a
 * tap and its worker share those of Node. Linux only.
 * @param {import('node:child_process').ChildProcess} child
 */
export async function peakMemory(child) {
  /** @type {Map<string, { own: number, files: number }>} */
  const peaks = new Map();
  // The kernel keeps the peak, but only while a process lives.
  let most = Number.NaN;
  const read = () => {
    const family = familyOf(child.pid);
    for (const folder of family) {
      const { VmHWM, RssFile, RssAnon = 0 } = statusOf(folder);
      if (!VmHWM || !RssFile) continue;
      // The system may take pages of files back, which must not make the peak look more like the process's own.
      const before = peaks.get(folder);
      const files = Math.max(RssFile, before?.files ?? 0);
      peaks.set(folder, { own: Math.max(VmHWM - files, RssAnon, before?.own ?? 0), files });
    }
    // Helpers come and go, so only the peaks of those that live together add up.
    const living = family.flatMap((folder) => peaks.get(folder) ?? []);
    const files = Math.max(...living.map((peak) => peak.files));
    if (living.length > 0) most = Math.max(most || 0, living.reduce((sum, { own }) => sum + own, files) / 1024);
  };
  read();
  const timer = setInterval(read, 10);
  await once(child, 'exit').finally(() => clearInterval(timer));
  return most;
}

/** How often a thread of a process or of its children has gone to sleep, and so woke. Linux only. @param {number | undefined} pid */
export function sleepsOf(pid) {
  if (process.platform !== 'linux') return Number.NaN;
  return familyOf(pid)
    .flatMap((folder) => readdirSync(`${folder}/task`).map((thread) => statusOf(`${folder}/task/${thread}`)))
    .reduce((sum, status) => sum + (status.voluntary_ctxt_switches ?? Number.NaN), 0);
}

/** The PSS in MiB of a process and its children, in which a shared page counts in part. Linux only. @param {number | undefined} pid */
export function sharedMemoryOf(pid) {
  const sizes = familyOf(pid).map((folder) => Number(/^Pss:\s+(\d+)/m.exec(textOf(`${folder}/smaps_rollup`))?.[1]));
  return sizes.reduce((sum, size) => sum + size, 0) / 1024;
}

/** The folders in /proc of a process and its children. @param {number | undefined} pid */
function familyOf(pid) {
  const children = textOf(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  return [pid, ...children].map((member) => `/proc/${member}`);
}

/** @param {string} folder @returns {Record<string, number | undefined>} */
function statusOf(folder) {
  const fields = textOf(`${folder}/status`).matchAll(/^(\w+):\s+(\d+)/gm);
  return Object.fromEntries([...fields].map(([, name, value]) => [name, Number(value)]));
}

/** Empty for a process that has gone. @param {string} path */
function textOf(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

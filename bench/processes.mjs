import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';

// Variables such as NODE_EXTRA_CA_CERTS slow every start of Node, which would flatter the ratios.
const ENVIRONMENT = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(NODE|TAPS|XDG)_/.test(name)));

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

/** The peak of resident memory in MiB, once the process has exited. Linux only. @param {import('node:child_process').ChildProcess} child */
export async function peakMemory(child) {
  // The kernel keeps the peak, but only while the process lives.
  const read = () => statusField(`/proc/${child.pid}`, 'VmHWM');
  let kibibytes = read();
  const timer = setInterval(() => {
    kibibytes = read() || kibibytes;
  }, 10);
  await once(child, 'exit').finally(() => clearInterval(timer));
  return kibibytes / 1024;
}

/** How often any thread of a process has gone to sleep, and so how often one woke. Linux only. @param {number | undefined} pid */
export function sleepsOf(pid) {
  if (process.platform !== 'linux') return Number.NaN;
  return readdirSync(`/proc/${pid}/task`)
    .map((thread) => statusField(`/proc/${pid}/task/${thread}`, 'voluntary_ctxt_switches'))
    .reduce((sum, count) => sum + count);
}

/** NaN if there is none. @param {string} folder @param {string} name */
function statusField(folder, name) {
  try {
    return Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(readFileSync(`${folder}/status`, 'utf8'))?.[1]);
  } catch {
    return Number.NaN;
  }
}

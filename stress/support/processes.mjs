import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

export const ROOT = join(import.meta.dirname, '../..');
export const NODE = process.execPath;
export const CLI = join(ROOT, 'dist/cli/main.js');

/** Only a backstop for a hang: the machine may be very busy. */
const HANG_MS = 60_000;
const KEPT_CHARACTERS = 4000;

/** @type {Set<import('node:child_process').ChildProcess>} */
const running = new Set();

export function killAll() {
  for (const child of running) child.kill('SIGKILL');
}

/** @param {'acp' | 'mcp'} protocol @param {string} db @param {string} run @param {string[]} rest */
export function tapCommand(protocol, db, run, ...rest) {
  return [NODE, join(ROOT, `dist/bin/${protocol}-tap.cjs`), '--db', db, '--run', run, ...rest];
}

/** A process, with the start of what it prints. */
export class Process {
  stdout = '';
  stderr = '';
  hasEnded = false;

  /** @param {string[]} command @param {NodeJS.ProcessEnv} [env] */
  constructor([program = '', ...args], env) {
    const child = spawn(program, args, { env: { ...process.env, ...env } });
    this.child = child;
    running.add(child);
    child.stdin.on('error', () => {});
    for (const name of /** @type {const} */ (['stdout', 'stderr'])) {
      child[name].on('data', (/** @type {Buffer} */ chunk) => {
        if (this[name].length < KEPT_CHARACTERS) this[name] += chunk.toString('utf8', 0, KEPT_CHARACTERS);
      });
    }
    /** The exit code or the signal. @type {Promise<number | string>} */
    this.ended = once(child, 'close').then(([code, signal]) => {
      running.delete(child);
      this.hasEnded = true;
      return signal ?? code;
    });
  }

  /** @param {'stdout' | 'stderr'} name @param {RegExp} pattern */
  async prints(name, pattern) {
    await until(`the output ${pattern}`, () => this.hasEnded || pattern.test(this[name]));
    return pattern.exec(this[name])?.[0] ?? assert.fail(`it ended without printing ${pattern}: ${this.stderr}`);
  }

  /** @param {NodeJS.Signals} signal */
  kill(signal = 'SIGKILL') {
    this.child.kill(signal);
    return withinTime(HANG_MS, `an end after ${signal}`, this.ended);
  }

  finish(input = '', limitMs = HANG_MS) {
    this.child.stdin.end(input);
    return withinTime(limitMs, 'the end of a process', this.ended);
  }
}

/** A reader may refuse, but only in words. @param {Process} reader @param {number | string} exit */
export function requireAnswerOrRefusal({ stderr }, exit) {
  const crashed = typeof exit !== 'number' || exit > 3 || /^\s+at .*:\d+:\d+\)?$/m.test(stderr);
  assert(!crashed, `it crashed, or was killed at a cap (${exit}): ${stderr.replace(/\s+/g, ' ').slice(0, 300)}`);
}

/** Runs `taps`, which must answer or refuse. @param {string} db @param {string[]} args */
export async function taps(db, ...args) {
  const reader = new Process([NODE, CLI, ...args, '--db', db]);
  const code = await reader.finish();
  requireAnswerOrRefusal(reader, code);
  return { code, output: reader.stdout + reader.stderr };
}

/** @param {string} what @param {() => boolean} holds */
export async function until(what, holds, limitMs = HANG_MS) {
  for (const deadline = performance.now() + limitMs; !holds(); await delay(2))
    assert(performance.now() < deadline, `waited over ${limitMs / 1000} s for ${what}`);
}

/** @template Result @param {number} limitMs @param {string} what @param {Promise<Result>} promise */
export async function withinTime(limitMs, what, promise) {
  const settled = new AbortController();
  const late = delay(limitMs, undefined, settled).then(() =>
    assert.fail(`waited over ${limitMs / 1000} s for ${what}`),
  );
  try {
    return await Promise.race([promise, late]);
  } finally {
    settled.abort();
  }
}

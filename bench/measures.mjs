import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';

/** @typedef {import('node:child_process').ChildProcessByStdio<import('node:stream').Writable, import('node:stream').Readable, null>} Wrapper */

// Variables such as NODE_EXTRA_CA_CERTS slow every start of Node, which would flatter the ratio.
const ENVIRONMENT = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('NODE_')));

const FRAME_BYTES = 300;
const envelope = '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":""}}\n';
const FRAME = Buffer.from(envelope.replace('""', `"${'x'.repeat(FRAME_BYTES - envelope.length)}"`));

/** @param {number[]} values @param {number} share */
export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}

/**
 * Runs `measure` on `cat` behind a command prefix, once a first frame has come back.
 * @template Result
 * @param {string[]} prefix
 * @param {(wrapper: Wrapper, startUpMs: number) => Promise<Result>} measure
 */
async function throughCat([program = '', ...args], measure) {
  const started = performance.now();
  const wrapper = spawn(program, [...args, 'cat'], { stdio: ['pipe', 'pipe', 'inherit'], env: ENVIRONMENT });
  const closed = once(wrapper, 'close');
  wrapper.stdin.write(FRAME);
  await received(wrapper, FRAME_BYTES);
  const result = await measure(wrapper, performance.now() - started);
  wrapper.stdin.end();
  const [code] = await closed;
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${code}`);
  return result;
}

/** @param {Wrapper} wrapper @param {number} bytes @returns {Promise<void>} */
function received({ stdout }, bytes) {
  return new Promise((resolve) => {
    let missing = bytes;
    stdout.on('data', function count(chunk) {
      missing -= chunk.length;
      if (missing > 0) return;
      stdout.off('data', count);
      resolve();
    });
  });
}

/** Milliseconds from spawning until the first frame is back. @param {string[]} prefix */
export function startUp(prefix) {
  return throughCat(prefix, async (_wrapper, startUpMs) => startUpMs);
}

/** Microseconds for one frame at a time; the first tenth warms up. @param {string[]} prefix @param {number} frames */
export function roundTrips(prefix, frames) {
  return throughCat(prefix, async (wrapper) => {
    const times = [];
    for (let sent = 0; sent < frames; sent++) {
      const back = received(wrapper, FRAME_BYTES);
      const started = performance.now();
      wrapper.stdin.write(FRAME);
      await back;
      times.push((performance.now() - started) * 1000);
    }
    const warm = times.slice(frames / 10);
    return { p50: percentile(warm, 0.5), p99: percentile(warm, 0.99) };
  });
}

/**
 * Frames per second when all are sent at once, and the wrapper's peak memory up to its exit.
 * @param {string[]} prefix @param {number} frames
 */
export async function burst(prefix, frames) {
  const bytes = Buffer.alloc(frames * FRAME_BYTES, FRAME);
  let peakMiB = Number.NaN;
  const rate = await throughCat(prefix, async (wrapper) => {
    const started = performance.now();
    wrapper.stdin.write(bytes);
    await received(wrapper, bytes.length);
    const seconds = (performance.now() - started) / 1000;
    // The kernel keeps the peak, but only while the process lives.
    const sample = () => {
      peakMiB = peakMemoryMiB(wrapper.pid) ?? peakMiB;
    };
    const timer = setInterval(sample, 5);
    wrapper.on('exit', () => clearInterval(timer));
    sample();
    return frames / seconds;
  });
  return { rate, peakMiB };
}

/** Linux only. @param {number | undefined} pid */
function peakMemoryMiB(pid) {
  try {
    const kibibytes = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
    return kibibytes === undefined ? undefined : Number(kibibytes) / 1024;
  } catch {
    return undefined;
  }
}

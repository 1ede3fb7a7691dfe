import type { TextLine } from '../input.js';
import type { ReadingJob } from '../stage.js';
import { Launches } from './launches.js';
import { LocalClock } from './local-clock.js';
import { Log } from './log.js';
import { readTextLog } from './text-log.js';

/** The number in brackets is the milliseconds since the log began. */
const FRAME = /^\s*(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) \[ *(\d+)\] +\w+ - AcpTransport - (IN|OUT):(.*)$/s;
const PREFIXES = ['IN', 'OUT'].map((direction) => `2026-01-01 00:00:00,000 [0] FINE - AcpTransport - ${direction}:`);

export async function read({ input, stage, zone }: ReadingJob): Promise<void> {
  const log = new Log(stage, 'jetbrains', 'acp');
  const launches = new Launches(log);
  const clock = new LocalClock(zone);
  let lastElapsed: number | undefined;

  function readLine({ text, terminated }: TextLine): boolean {
    const [, stamp, elapsed, direction, payload = ''] = FRAME.exec(text) ?? [];
    if (stamp === undefined) return false;
    const at = clock.read(stamp, Number(elapsed) - (lastElapsed ?? 0));
    lastElapsed = Number(elapsed);
    if (Number.isNaN(at)) return false;
    const line = payload.trim();
    const noise = direction === 'IN' && terminated && !/^\[?\{|"jsonrpc"/.test(line);
    launches.add({ at, from: direction === 'IN' ? 'agent' : 'client', line }, noise);
    return true;
  }

  await readTextLog(input, { log, marker: /AcpTransport - (?:IN|OUT)/, prefixes: PREFIXES, readLine });
  log.finish();
}

import type { TextLine } from '../input.js';
import type { ReadingJob } from '../stage.js';
import { tryParse } from './fields.js';
import { Launches } from './launches.js';
import { LocalClock } from './local-clock.js';
import { Log, type LogFrame } from './log.js';
import { readTextLog } from './text-log.js';
import { TranslatedLaunches } from './vscode-translated.js';

const LINE = /^\s*(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}) \[(\w+)\] (.*)$/s;
/** The forms with "Says" are those of March 2025. */
const MARKER = /\[(?:(editor -> server|Client Says)|server -> editor|Server Says)\]/;
const FRAME = new RegExp(`^${MARKER.source}(.*)$`, 's');
const PREFIXES = ['editor -> server', 'server -> editor'].map(
  (direction) => `2026-01-01 00:00:00.000 [debug] [${direction}]`,
);
const EVENT =
  /^(Starting server|Connection state:|Server command line:|Failed to parse message:|\[server stderr\]|Discovered) ?(.*)$/s;
const FROM_HOST = /^from \S+ extension host$/;
/** The words before this may be translated. A process that died of a signal has the code null. */
const EXITED = /^[^[].*\bProcess exited with code (?:(-?\d{1,10})|null)$/;
const SILENT = "the log has no frames: VS Code writes them only while the server's log level is Debug";

export async function read({ input, stage, zone }: ReadingJob): Promise<void> {
  const log = new Log(stage, 'vscode', 'mcp');
  // The channel is one server's, so every launch has the last name that it gave.
  const head: { name?: string } = {};
  const launches = new Launches(log, head);
  const translated = new TranslatedLaunches();
  /** An English line has named a launch whose line about the extension host is still to come. */
  let named = false;
  const clock = new LocalClock(zone);

  function readLine({ text, terminated }: TextLine): boolean {
    const [, stamp, level, message = ''] = LINE.exec(text) ?? [];
    const at = stamp === undefined ? Number.NaN : clock.read(stamp);
    if (Number.isNaN(at)) return false;
    const [frame, byEditor, payload = ''] = FRAME.exec(message) ?? [];
    if (frame === undefined) {
      const [exited, code] = EXITED.exec(message.trimEnd()) ?? [];
      if (exited && terminated && level === 'info') launches.current?.fail(at, code ? Number(code) : undefined);
      const isKnown = readEvent(at, message.trimEnd(), terminated);
      if (!isKnown && terminated && level === 'info') translated.addInfoLine(at, message.trimEnd());
      return isKnown;
    }
    const logged: LogFrame = { at, from: byEditor ? 'client' : 'server', line: payload.trim() };
    translated.addFrame(launches.add(logged), logged);
    named = false;
    return true;
  }

  function readEvent(at: number, message: string, terminated: boolean): boolean {
    const [, event, rest = ''] = EVENT.exec(message) ?? [];
    if (event === 'Starting server' && FROM_HOST.test(rest)) {
      if (!named) translated.start(at, (since) => launches.start(since, 'started'));
      named = false;
    } else if (event === 'Starting server' && terminated) {
      head.name = rest;
      named = true;
      launches.start(at, 'started');
    } else if (event === 'Connection state:' && /^(?:Stopped|Error)/.test(rest)) {
      launches.current?.close(at);
    } else if (event === 'Connection state:' && rest === 'Running') {
      (launches.current ?? launches.start(at, 'started')).lossIfSilent = SILENT;
    } else if (event === 'Discovered' && /^\d+ tools?$/.test(rest)) {
      // The tools were listed, so frames have crossed.
      if (translated.listedInSilence() || !launches.current?.hasTraffic)
        (launches.current ?? launches.start(at)).lose(SILENT);
    } else if (event === 'Server command line:' && terminated) {
      launches.current?.describe({ command: [rest] });
    } else if (event === '[server stderr]') {
      launches.current?.add({ at, from: 'stderr', line: rest, unterminated: !terminated });
    } else {
      const noise = event === 'Failed to parse message:' ? tryParse(rest) : undefined;
      if (typeof noise !== 'string') return false;
      launches.current?.add({ at, from: 'server', line: noise.replace(/\n$/, '') }, []);
    }
    return true;
  }

  await readTextLog(input, { log, marker: MARKER, prefixes: PREFIXES, readLine });
  translated.finish(SILENT);
  log.finish();
}

import type { Sender } from '../../../protocol/frame.js';
import type { Input, TextLine } from '../input.js';
import { CUT_OFF, type ImportRecord } from '../records.js';
import { frameOfSummary } from './claude-summary.js';
import { Launches } from './launches.js';
import { Log } from './log.js';
import { damageIn, readTextLog, START_OF_DATE } from './text-log.js';

const LEVEL = '(?:info|warn|error|debug)';
/** mcp.log has the level before the name. Stderr with no line end of its own may stand before either form. */
const HEADER = new RegExp(
  `(\\d{4}-\\d\\d-\\d\\dT[\\d:.]{8,18}Z) (?:\\[${LEVEL}\\] \\[(.{1,200}?)\\]|\\[(.{1,200}?)\\] \\[${LEVEL}\\]) `,
);
/** A part of a frame's line: its middle, its end, or its start up to a bracket that never closes. */
const MARKER =
  /\] Message from (?:client|server):|\} \{ metadata: undefined \}$|^\d{4}-\d\d-\d\dT[\d:.]{8,18}Z (?:\[[^\]]{1,200}\] )?\[[\w-]+$/;
const OF_THE_APP = /\] (?:Message from (?:client|server):|Initializing server)/;
/** The line of a frame that breaks off before its payload, maybe with the next line joined to it. */
const TORN = /^Message from(?: [cs][a-z]{0,5})? ?(?:$|\d{4}-\d\d-\d\dT)/;
const FRAME = /^Message from (client|server):(.*)$/s;
const METADATA = ' { metadata: undefined }';
const TRUNCATION = /(?:\.\.\.)?\[\d+ chars truncated\]/;
const CLOSED = /^(?:(?:Client|Server) transport closed|Shutting down server|Server disconnected)/;

export function read(input: Input): AsyncIterable<ImportRecord> {
  const log = new Log('claude-desktop', 'mcp');
  const servers = new Map<string, Launches>();
  /** The last line of the app's own. */
  let last: { launches: Launches; at: number; continues: boolean; levelFirst: boolean } | undefined;

  function readLine({ number, text, terminated }: TextLine): boolean {
    const header = HEADER.exec(text);
    const at = Date.parse(header?.[1] ?? '');
    const name = header?.[2] ?? header?.[3] ?? '';
    const levelFirst = header?.[2] !== undefined;
    // A file keeps to one form, so a line in the other is from a server's own logger, unless it names a known server.
    const isForeign = last && last.levelFirst !== levelFirst && !servers.has(name) && !OF_THE_APP.test(text);
    if (!header || Number.isNaN(at) || isForeign) {
      const isOwn = MARKER.test(text) || (!terminated && START_OF_DATE.test(text));
      if (!isOwn) readStderr(text, !terminated);
      return !isOwn;
    }
    readStderr(text.slice(0, header.index), true);

    const launches = servers.get(name) ?? new Launches(log, { name });
    servers.set(name, launches);
    const rest = text.slice(header.index + header[0].length).trimEnd();
    const hasMetadata = rest.endsWith(METADATA);
    const message = hasMetadata ? rest.slice(0, -METADATA.length) : rest;
    const [, from, payload] = FRAME.exec(message) ?? [];
    last = { launches, at, levelFirst, continues: payload === undefined && message.endsWith('{') };

    if (payload !== undefined) addFrame(launches, at, from as Sender, payload.trim(), terminated || hasMetadata);
    else if (message.startsWith('Initializing server')) launches.start(at, 'logged');
    else if (CLOSED.test(message)) launches.current?.close(at);
    else if (TORN.test(message) || MARKER.test(message)) log.lose(terminated ? damageIn(number) : CUT_OFF);
    else return terminated || hasMetadata;
    return true;
  }

  function readStderr(line: string, unterminated: boolean): void {
    if (!last || line.trim() === '') return;
    // The app prints objects over several lines: a server's arguments, a stack trace.
    last.continues &&= /^[\s}]/.test(line);
    if (last.continues) return;
    const note = 'a line with no prefix, taken for stderr; its time is that of the line before';
    last.launches.current?.add({ at: last.at, from: 'stderr', line, unterminated, note });
  }

  return readTextLog(input, { log, marker: MARKER, lineStart: START_OF_DATE, readLine });
}

function addFrame(launches: Launches, at: number, from: Sender, payload: string, whole: boolean): void {
  const rebuilt = frameOfSummary(payload);
  const shortenedAt = payload.search(TRUNCATION);
  if (rebuilt !== undefined) {
    const note = `the log says only: ${payload}`;
    const connection = launches.add({ at, from, line: rebuilt, masked: true, cut: !whole, note });
    connection.lose('the log has no payloads: no tool names, arguments or results', { outranks: true });
  } else if (shortenedAt === -1) {
    launches.add({ at, from, line: payload });
  } else {
    // Its two ends together may be JSON, and would then pass for what was sent.
    launches.add({ at, from, line: payload.slice(0, shortenedAt), cut: true, note: 'the log has shortened it' });
  }
}

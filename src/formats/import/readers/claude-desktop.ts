import { MASK } from '../../../model/masks.js';
import type { Sender } from '../../../protocol/frame.js';
import type { TextLine } from '../input.js';
import { CUT_OFF, type ReadingJob } from '../stage.js';
import { BothLogs } from './both-logs.js';
import { tryParse } from './fields.js';
import { Launches } from './launches.js';
import { Log } from './log.js';
import { damageIn, isStartOfPrefix, readTextLog, START_OF_DATE, shapeOf } from './text-log.js';

const LEVEL = '(?:info|warn|error|debug)';
/** A name holds no time, which would be that of a line joined to a torn one. */
const NAME = '((?:(?!\\d{4}-\\d\\d-\\d\\dT).){1,200}?)';
/** mcp.log has the level before the name. Stderr with no line end of its own may stand before either form. */
const HEADER = new RegExp(
  `(\\d{4}-\\d\\d-\\d\\dT[\\d:.]{8,18}Z) (?:\\[${LEVEL}\\] \\[${NAME}\\]|\\[${NAME}\\] \\[${LEVEL}\\]) `,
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
const STRING = '"(?:[^"\\\\]|\\\\.){0,500}"';
const SUMMARY = new RegExp(`^(?:method=(${STRING}))? ?(?:id=(${STRING}|\\S+))? ?(params|result|error)?(\\(.*\\))?$`);
/** What `tail` and `head` print above each of several files. */
const FILE_HEADING = /^==> .* <==\s*$/;
/** The app quotes a little of a line of stdout that it cannot parse, or only says where the parser stopped. */
const QUOTED_NOISE = /^(?:Unexpected token '.{1,2}', )?(\.{3})?"(.{1,80}?)"(\.{3})? is not valid JSON/su;
const UNQUOTED_NOISE = /^(?:Unexpected|Expected|No number|Bad|Unterminated) .{0,80}? JSON at position \d+/;
const HIDDEN = JSON.stringify(MASK);

export async function read({ input, stage }: ReadingJob): Promise<void> {
  const log = new Log(stage, 'claude-desktop', 'mcp');
  const servers = new Map<string, Launches>();
  const bothLogs = new BothLogs((reason) => log.lose(reason));
  /** The last line of the app's own. */
  let last: { launches: Launches; at: number; continues: boolean; levelFirst: boolean } | undefined;
  /** The shapes of the app's own prefixes so far. */
  const shapes = new Set<string>();

  function readLine({ number, text, terminated }: TextLine): boolean {
    if (FILE_HEADING.test(text)) {
      last = undefined;
      return true;
    }
    const header = HEADER.exec(text);
    const at = Date.parse(header?.[1] ?? '');
    const name = header?.[2] ?? header?.[3] ?? '';
    const levelFirst = header?.[2] !== undefined;
    // A file keeps to one form, so a line in the other is from a server's own logger, unless it names a known server.
    const isForeign = last && last.levelFirst !== levelFirst && !servers.has(name) && !OF_THE_APP.test(text);
    if (!header || Number.isNaN(at) || isForeign) {
      const isOwn = MARKER.test(text) || (!terminated && START_OF_DATE.test(text));
      if (!isOwn) readStderr(text, number, !terminated);
      return !isOwn;
    }
    shapes.add(shapeOf(header[0]));
    readStderr(text.slice(0, header.index), number, true);

    const rest = text.slice(header.index + header[0].length).trimEnd();
    const hasMetadata = rest.endsWith(METADATA);
    const message = hasMetadata ? rest.slice(0, -METADATA.length) : rest;
    const [, from, payload] = FRAME.exec(message) ?? [];
    const relation = bothLogs.relate({
      server: name,
      levelFirst,
      at,
      text: payload === undefined ? message.slice(0, 20) : message,
    });
    const key = relation === 'earlier' ? `${name}\n` : name;
    const launches = servers.get(key) ?? new Launches(log, { name });
    servers.set(key, launches);
    last = { launches, at, levelFirst, continues: payload === undefined && message.endsWith('{') };
    if (relation === 'repeat') return true;

    const noise = header[0].includes('[error]') ? noiseIn(message) : undefined;
    if (payload !== undefined) addFrame(launches, at, from as Sender, payload.trim(), terminated || hasMetadata);
    else if (noise !== undefined) launches.add({ at, from: 'server', line: noise }, true);
    else if (message.startsWith('Initializing server')) launches.start(at, 'logged');
    else if (message.startsWith('Server transport closed unexpectedly')) launches.current?.fail(at);
    else if (CLOSED.test(message)) launches.current?.close(at);
    else if (TORN.test(message) || 'Message from'.startsWith(rest) || MARKER.test(message))
      log.lose(terminated ? damageIn(number) : CUT_OFF);
    else return terminated || hasMetadata;
    return true;
  }

  function readStderr(line: string, number: number, unterminated: boolean): void {
    if (!last || line.trim() === '') return;
    // A server that logs a time and then an array ends its first line with a bracket.
    if ((unterminated || !line.endsWith('[')) && isStartOfPrefix(line, shapes)) log.lose(damageIn(number));
    // The app prints objects over several lines: a server's arguments, a stack trace.
    last.continues &&= /^[\s}]/.test(line);
    if (last.continues) return;
    const note = 'a line with no prefix, taken for stderr; its time is that of the line before';
    last.launches.current?.add({ at: last.at, from: 'stderr', line, unterminated, note });
  }

  await readTextLog(input, { log, marker: MARKER, readLine });
  log.finish();
}

/** The frame has no note, which would leave in doubt that the server wrote something that is no message. */
function noiseIn(message: string): string | undefined {
  const [, before = '', quoted, after = ''] = QUOTED_NOISE.exec(message) ?? [];
  if (quoted !== undefined) return before + quoted + after;
  const [complaint] = UNQUOTED_NOISE.exec(message) ?? [];
  return complaint && `(a line that the log does not quote: ${complaint})`;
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
    // The two ends of a shortened frame may together be JSON, and would then pass for what was sent.
    launches.add({ at, from, line: payload.slice(0, shortenedAt), cut: true, note: 'the log has shortened it' });
  }
}

/**
 * A frame for what Claude Desktop's newer log says in place of one, such as `method="tools/call" id=4 params`. What it
 * leaves out is masked. A result may be a tool's failure, so its type is masked too, and it settles no call.
 */
function frameOfSummary(summary: string): string | undefined {
  const [, method, id, body, detail = ''] = SUMMARY.exec(summary) ?? [];
  const members = ['"jsonrpc":"2.0"'];
  if (id !== undefined) members.push(`"id":${tryParse(id) === undefined ? JSON.stringify(id) : id}`);
  if (method !== undefined) {
    members.push(`"method":${method}`);
    if (method === '"tools/call"') members.push(`"params":{"name":${HIDDEN},"arguments":${HIDDEN}}`);
    else if (body === 'params') members.push(`"params":${HIDDEN}`);
  } else if (body === 'result') {
    members.push(`"result":{"resultType":${HIDDEN}}`);
  } else if (body === 'error') {
    const [, code = HIDDEN] = /code=(-?(?:0|[1-9]\d*))\b/.exec(detail) ?? [];
    members.push(`"error":{"code":${code},"message":${HIDDEN}}`);
  } else {
    return undefined;
  }
  return `{${members.join()}}`;
}

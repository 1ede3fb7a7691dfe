// Two tools have this name. The one for Node writes a line for each entry, and the one for Python a JSON document.
import { z } from 'zod';
import { nameFromCommand } from '../../../shim/names.js';
import { maskCommand } from '../../../store/masking/command-lines.js';
import { TapsError } from '../../../text/errors.js';
import { asObject } from '../../../text/json.js';
import type { Input, TextLine } from '../input.js';
import type { ReadingJob } from '../stage.js';
import { memberTexts, parseBySchema, tryParse, zonedTimeSchema } from './fields.js';
import { readJsonDocument } from './json-document.js';
import { Log, type LogConnection, type LogFrame, Sequence } from './log.js';
import { hidesItsShape, withOurMasks } from './redactions.js';
import { readTextLog } from './text-log.js';

const NEWEST_VERSION = 2;
const LINE_PLACEHOLDER = /\[REDACTED:[a-z]+:[\da-f]{8}\]/g;
const DOCUMENT_PLACEHOLDER = /(?<=")REDACTED(?=")/g;

const time = zonedTimeSchema.transform(Date.parse);
const offsetMs = z.number().nonnegative().max(1e12);
const headerSchema = z.object({
  cassetteVersion: z.int(),
  startedAt: time,
  command: z.array(z.string()).optional(),
  url: z.string().optional(),
});
const entrySchema = z.object({
  t: offsetMs,
  dir: z.enum(['c2s', 's2c']),
  data: z.string().optional(),
  chunks: z.array(z.object({ t: offsetMs })).optional(),
  origin: z.string().optional(),
});
const documentSchema = z.object({
  format_version: z.int(),
  recorded_at: time,
  server_url: z.string().nullish(),
});
const messageSchema = z.object({
  seq: z.int().nonnegative(),
  t_offset_ms: offsetMs,
  sender: z.enum(['client', 'server']),
  payload: z.union([z.string(), z.looseObject({})]),
  redacted: z.boolean().optional(),
});

export async function read(job: ReadingJob): Promise<void> {
  const log = new Log(job.stage, 'mcp-cassette', 'mcp');
  await (job.input.headText.includes('"cassetteVersion"') ? readLines(job.input, log) : readDocument(job, log));
  log.finish();
}

async function readLines(input: Input, log: Log): Promise<void> {
  let current: { connection: LogConnection; startedAt: number } | undefined;
  /** A stream is written when it ends, after what the client sent meanwhile, so the frames have to be sorted. */
  const frames: LogFrame[] = [];
  const flush = (): void => {
    for (const frame of frames.splice(0).sort((one, other) => one.at - other.at))
      if (current) add(current.connection, frame);
  };

  function readLine({ text, number }: TextLine): boolean {
    const value = asObject(tryParse(text));
    if (value.type === 'header') {
      requireVersion(input, value.cassetteVersion);
      const { startedAt, command, url } = parseBySchema(headerSchema, value, input, number);
      flush();
      current = { connection: log.connect({ at: startedAt }), startedAt };
      current.connection.describe(command ? { command, name: nameFromCommand(maskCommand(command)) } : { url });
      return true;
    }
    if (!current && text.includes('"cassetteVersion"')) throw input.refusal('its header is no JSON', number);
    if (!current || !['frame', 'raw', 'chunks'].some((type) => type === value.type)) return false;
    const { t, dir, data = '', chunks, origin } = parseBySchema(entrySchema, value, input, number);
    // Such an entry is from a later replay, with that replay's clock and ids.
    if (origin === 'live') {
      current.connection.lose(`line ${number} was added by a replay, and was left out`);
      return true;
    }
    const members = memberTexts(text);
    const parts = chunks ? [...memberTexts(members.get('chunks') ?? '').values()].map(memberTexts) : [members];
    for (const [index, part] of parts.entries()) {
      const at = current.startedAt + (chunks?.[index]?.t ?? t);
      const line = value.type === 'raw' ? data : part.get('frame');
      if (line === undefined) throw input.refusal('"frame" is missing', number);
      frames.push({ at, from: dir === 'c2s' ? 'client' : 'server', ...withOurMasks(line, LINE_PLACEHOLDER) });
    }
    return true;
  }

  await readTextLog(input, { log, marker: /^\s*\{"t|"dir"\s{0,200}:|^(?:\{"?|\})$/, lineStart: /^\s*\{/, readLine });
  flush();
}

async function readDocument(job: ReadingJob, log: Log): Promise<void> {
  const { input } = job;
  const head: Record<string, unknown> = {};
  const sequence = new Sequence();
  let opened: { connection: LogConnection; startedAt: number } | undefined;
  const open = (): NonNullable<typeof opened> => {
    const { recorded_at: startedAt, server_url: url } = parseBySchema(documentSchema, head, input, undefined);
    const connection = log.connect({ at: startedAt });
    connection.describe({ url });
    return { connection, startedAt };
  };
  for await (const part of readJsonDocument(job, log, 'messages')) {
    if (part.kind === 'member') {
      if (part.key in documentSchema.shape) head[part.key] = JSON.parse(part.json);
      requireVersion(input, head.format_version);
    } else {
      opened ??= open();
      const place = `message ${sequence.count + 1}`;
      const message = parseBySchema(messageSchema, JSON.parse(part.json), input, place);
      const { seq, t_offset_ms, sender, payload, redacted } = message;
      const line = typeof payload === 'string' ? payload : (memberTexts(part.json).get('payload') ?? '');
      sequence.add(seq + 1);
      const content = redacted ? withOurMasks(line, DOCUMENT_PLACEHOLDER) : { line };
      add(opened.connection, { at: opened.startedAt + t_offset_ms, from: sender, ...content });
      if (redacted && !line.includes('"REDACTED"'))
        opened.connection.lose(`${place} was redacted, and does not show where`);
    }
  }
  opened ??= open();
  if (sequence.loss) log.lose(sequence.loss);
}

function add(connection: LogConnection, frame: LogFrame): void {
  connection.add(frame);
  if (frame.masked && hidesItsShape(frame.line)) connection.lose('mcp-cassette redacted a whole part of a frame');
}

function requireVersion({ name }: Input, version: unknown): void {
  if (typeof version === 'number' && version > NEWEST_VERSION)
    throw new TapsError(
      'NEWER_FORMAT',
      `${name} is a cassette of version ${version}, and only versions 1 and 2 can be read.`,
    );
}

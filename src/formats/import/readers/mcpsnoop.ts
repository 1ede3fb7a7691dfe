import { z } from 'zod';
import { MASK } from '../../../model/masks.js';
import { asObject } from '../../../text/json.js';
import type { TextLine } from '../input.js';
import type { ReadingJob } from '../stage.js';
import { memberTexts, parseBySchema, tryParse, zonedTimeSchema } from './fields.js';
import { Log, type LogConnection, type LogFrame, Sequence } from './log.js';
import { hidesItsShape } from './redactions.js';
import { Sockets } from './sockets.js';
import { readTextLog } from './text-log.js';

const REDACTED = '[REDACTED]';
const SENDERS = { c2s: 'client', s2c: 'server', stderr: 'stderr' } as const;

const entrySchema = z.object({
  session_id: z.string(),
  server_label: z.string().optional(),
  seq: z.int().nonnegative(),
  ts: zonedTimeSchema,
  direction: z.enum(['c2s', 's2c', 'stderr', 'meta']),
  raw: z.unknown().optional(),
  text: z.string().optional(),
  conn_id: z.string().optional(),
  mcp_protocol_version: z.string().optional(),
  status: z.int().optional(),
  truncated: z.boolean().optional(),
  redacted: z.boolean().optional(),
  batch: z.boolean().optional(),
});
type Entry = z.infer<typeof entrySchema>;

const metaSchema = z.object({ command: z.array(z.string()).nullish(), cwd: z.string().optional() });

/** One process of mcpsnoop's. Over HTTP it may carry several clients, and does not say which of them sent what. */
interface Capture {
  sequence: Sequence;
  hasFirstEntry: boolean;
  connection: LogConnection;
  sockets: Sockets;
}

export async function read({ input, stage }: ReadingJob): Promise<void> {
  const log = new Log(stage, 'mcpsnoop', 'mcp');
  const latest = new Map<string, Capture>();
  const captures: Capture[] = [];

  function captureOf({ session_id, seq, server_label }: Entry, at: number): Capture {
    let capture = latest.get(session_id);
    if (!capture || (seq === 1 && capture.hasFirstEntry)) {
      const connection = log.connect({ name: server_label, at });
      capture = { sequence: new Sequence(), hasFirstEntry: false, connection, sockets: new Sockets() };
      latest.set(session_id, capture);
      captures.push(capture);
    }
    capture.sequence.add(seq);
    capture.hasFirstEntry ||= seq === 1;
    return capture;
  }

  function readLine({ text, number }: TextLine): boolean {
    const value = asObject(tryParse(text.trim()));
    if (!('session_id' in value && 'direction' in value)) return false;
    const entry = parseBySchema(entrySchema, value, input, number);
    const at = timeOf(entry.ts);
    const { connection, sockets } = captureOf(entry, at);
    if (entry.direction === 'meta') {
      connection.describe(metaSchema.safeParse(entry.raw).data ?? {});
    } else {
      const frame = { at, from: SENDERS[entry.direction], ...contentOf(entry, text) };
      const placed =
        entry.conn_id === undefined
          ? frame
          : sockets.place(frame, entry.conn_id, entry.status, entry.mcp_protocol_version);
      if (placed) connection.add(placed);
      if (entry.redacted && hidesItsShape(frame.line)) connection.lose('mcpsnoop redacted a whole part of a frame');
    }
    return true;
  }

  const marker = /"(?:session_id|server_label|direction)"\s{0,200}:|^\s*\{"s|^(?:\{"?|\})$/;
  await readTextLog(input, { log, marker, lineStart: /^\s*\{/, readLine });
  for (const { sequence, connection } of captures) if (sequence.loss) connection.lose(sequence.loss);
  log.finish();
}

function contentOf(entry: Entry, json: string): Omit<LogFrame, 'at' | 'from'> {
  const { raw, text = '', redacted, truncated, batch, status } = entry;
  const line = raw === undefined ? text : (memberTexts(json).get('raw') ?? '');
  return {
    // In an entry that is not flagged as redacted, the text for a redaction is what a peer really sent.
    line: redacted ? line.replaceAll(REDACTED, MASK) : line,
    masked: redacted,
    cut: truncated,
    http: status === undefined ? undefined : { status },
    note: batch ? 'one element of a batch' : undefined,
  };
}

/** `Date.parse` drops what is below a millisecond. */
function timeOf(stamp: string): number {
  const [, fraction = ''] = /\.\d{3}(\d+)/.exec(stamp) ?? [];
  return Date.parse(stamp) + Number(`0.${fraction}`);
}

import { z } from 'zod';
import { SENDERS } from '../model/frame.js';

export const INTERCHANGE_FORMAT = 1;

/** Epoch milliseconds, in the range of a JavaScript date. */
export const timeSchema = z.number().min(-8.64e15).max(8.64e15);
const id = z.union([z.string().min(1), z.number().transform(String)]);
const flag = z.boolean().optional();
const base64 = z.base64().optional();

/** The lines of an interchange file. Unknown fields are ignored, so that later versions may add some. */
export const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('recording'), format: z.int().positive() }),
  z.object({
    type: z.literal('connection'),
    id,
    run: z.string().min(1),
    protocol: z.enum(['acp', 'mcp']),
    name: z.string(),
    parent: id.nullish(),
    at: timeSchema,
    nameGuessed: flag,
    command: z.array(z.string()).nullish(),
    cwd: z.string().nullish(),
    url: z.string().nullish(),
    mask: flag,
    timed: flag,
  }),
  z.object({
    type: z.literal('frame'),
    connection: id,
    at: timeSchema,
    from: z.enum(SENDERS),
    line: z.string().refine((line) => !line.includes('\n'), 'a frame is one line, without its LF'),
    base64,
    sent: z.string().optional(),
    sentBase64: base64,
    masked: flag,
    cut: flag,
    unterminated: flag,
    http: z.record(z.string(), z.unknown()).optional(),
    note: z.string().optional(),
  }),
  z.object({
    type: z.literal('end'),
    connection: id,
    at: timeSchema,
    exitCode: z.int().nullish(),
    signal: z.string().nullish(),
    loss: z.string().nullish(),
  }),
]);

export type InterchangeLine = z.infer<typeof lineSchema>;
export type LineOf<Type extends InterchangeLine['type']> = Extract<InterchangeLine, { type: Type }>;

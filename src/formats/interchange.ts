import { z } from 'zod';
import { OBSERVERS, PROTOCOLS, SENDERS } from '../protocol/frame.js';

export const INTERCHANGE_FORMAT = 2;

/**
 * Epoch milliseconds. A date of this century in seconds would read as early 1970, and one in a finer unit as thousands
 * of years ahead; every duration would then be wrong by a factor of a thousand.
 */
export const timeSchema = z
  .number()
  .min(-8.64e15)
  .refine((time) => time < 1e9 || time >= 1e10, 'it looks like seconds, and must be epoch milliseconds')
  .refine((time) => time < 1e14, 'it looks like a finer unit, and must be epoch milliseconds');
const id = z.union([z.string().min(1), z.number().transform(String)]);
const flag = z.boolean().optional();
const base64 = z.base64().optional();
/** From format 2 on, each line has its number within its export, and the last line has a checksum of them all. */
const integrity = { seq: z.int().optional().catch(undefined), checksum: z.string().optional().catch(undefined) };

/**
 * The lines of an interchange file. Unknown fields are ignored, so that later versions may add some. The fields before
 * `integrity`, in this order, make the checksum of format 2. A new field goes after it, since older readers drop it.
 */
export const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('recording'), format: z.int().positive(), ...integrity }),
  z.object({
    type: z.literal('connection'),
    id,
    run: z.string().min(1),
    protocol: z.enum(PROTOCOLS),
    name: z.string(),
    parent: id.nullish(),
    at: timeSchema,
    nameGuessed: flag,
    command: z.array(z.string()).nullish(),
    cwd: z.string().nullish(),
    url: z.string().nullish(),
    mask: flag,
    timed: flag,
    ...integrity,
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
    ...integrity,
  }),
  z.object({
    type: z.literal('observation'),
    connection: id,
    at: timeSchema,
    from: z.enum(OBSERVERS),
    line: z.string(),
    ...integrity,
  }),
  z.object({
    type: z.literal('end'),
    connection: id,
    at: timeSchema,
    exitCode: z.int().nullish(),
    signal: z.string().nullish(),
    loss: z.string().nullish(),
    ...integrity,
  }),
]);

export type InterchangeLine = z.infer<typeof lineSchema>;
export type LineOf<Type extends InterchangeLine['type']> = Extract<InterchangeLine, { type: Type }>;

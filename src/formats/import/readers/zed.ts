import { z } from 'zod';
import { asObject } from '../../../text/json.js';
import type { ReadingJob } from '../stage.js';
import { memberTexts, parseBySchema } from './fields.js';
import { readJsonDocument } from './json-document.js';
import { Launches } from './launches.js';
import { Log } from './log.js';

const SENDERS = { outgoing: 'client', incoming: 'agent', stderr: 'stderr' } as const;

const entrySchema = z.object({
  _direction: z.enum(['outgoing', 'incoming', 'stderr']),
  _type: z.enum(['request', 'response', 'notification', 'stderr']),
  id: z.union([z.string(), z.number()]).nullish(),
  method: z.string(),
  params: z.unknown().optional(),
});

export async function read(job: ReadingJob): Promise<void> {
  const { input, stage } = job;
  const log = new Log(stage, 'zed', 'acp');
  const launches = new Launches(log, { timed: false });
  // The copy has no times. With one time for all frames, their order stands and nothing seems to have taken a while.
  const at = Date.now();
  let count = 0;
  for await (const part of readJsonDocument(job, log)) {
    if (part.kind === 'member') throw input.refusal('it is no JSON array');
    const entry = parseBySchema(entrySchema, JSON.parse(part.json), input, `message ${++count}`);
    // Zed writes `params` for every message, if only as null.
    if (entry.params === undefined) log.lose(`message ${count} of the log has lost its "params"`);
    const from = SENDERS[entry._direction];
    if (from === 'stderr' || entry._type === 'stderr') {
      const line = typeof entry.params === 'string' ? entry.params : '';
      (launches.current ?? launches.start(at)).add({ at, from: 'stderr', line });
    } else {
      launches.add({ at, from, ...rebuild(entry, memberTexts(part.json)) });
    }
  }
  log.finish();
}

/** Zed keeps a result or an error in `params`, and does not say which. */
function rebuild(entry: z.infer<typeof entrySchema>, texts: Map<string, string>): { line: string; note?: string } {
  const id = entry._type === 'notification' ? '' : `,"id":${texts.get('id') ?? null}`;
  const body = texts.get('params') ?? 'null';
  if (entry._type !== 'response') {
    const params = body === 'null' ? '' : `,"params":${body}`;
    return { line: `{"jsonrpc":"2.0"${id},"method":${texts.get('method')}${params}}` };
  }
  const { code, message } = asObject(entry.params);
  if (typeof code !== 'number' || typeof message !== 'string')
    return { line: `{"jsonrpc":"2.0"${id},"result":${body}}` };
  const note = 'guessed to be an error from its code and message; the log does not say';
  return { line: `{"jsonrpc":"2.0"${id},"error":${body}}`, note };
}

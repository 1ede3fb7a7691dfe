import { z } from 'zod';
import { MASK } from '../../../model/masks.js';
import { nameFromCommand } from '../../../shim/names.js';
import { maskCommand } from '../../../store/masking/command-lines.js';
import { maskQuoted } from '../../../store/masking/masker.js';
import { TapsError } from '../../../text/errors.js';
import { excerpt } from '../../../text/text.js';
import { timeSchema } from '../../interchange.js';
import type { ReadingJob } from '../stage.js';
import { parseBySchema } from './fields.js';
import { readJsonDocument } from './json-document.js';
import { Log, type LogConnection, Sequence } from './log.js';

const REDACTED = '"<REDACTED>"';

const sessionSchema = z.object({
  agentCommand: z.string().nullish(),
  startedAt: timeSchema,
  endedAt: timeSchema.nullish(),
});

const messageSchema = z.object({
  seq: z.int().nonnegative(),
  timestamp: timeSchema,
  direction: z.enum(['editor-to-agent', 'agent-to-editor']),
  raw: z.string(),
});

export async function read(job: ReadingJob): Promise<void> {
  const { input, stage } = job;
  const log = new Log(stage, 'acp-devtools', 'acp');
  const sequence = new Sequence();
  let connection: LogConnection | undefined;
  let session: z.infer<typeof sessionSchema> | undefined;
  let versionIsKnown = false;
  for await (const part of readJsonDocument(job, log, 'messages')) {
    if (part.kind === 'item') {
      const place = `message ${sequence.count + 1}`;
      const { seq, timestamp: at, direction, raw } = parseBySchema(messageSchema, JSON.parse(part.json), input, place);
      const masked = raw.includes(REDACTED);
      const note = masked ? 'acp-devtools redacted it, and wrote it anew' : undefined;
      const from = direction === 'editor-to-agent' ? 'client' : 'agent';
      sequence.add(seq);
      connection ??= log.connect({ at });
      connection.add({ at, from, line: raw.replaceAll(REDACTED, `"${MASK}"`), masked, note });
    } else if (part.key === 'session') {
      session = parseBySchema(sessionSchema, JSON.parse(part.json), input, 'its session');
    } else if (part.key === 'version') {
      const problem = `is an acp-devtools export of version ${excerpt(maskQuoted(part.json))}, and only version 1 can be read`;
      if (Number(part.json) !== 1) throw new TapsError('NEWER_FORMAT', `${input.name} ${problem}.`);
      versionIsKnown = true;
    }
  }
  if (!versionIsKnown) throw input.refusal('"version" is missing');

  if (session) {
    connection ??= log.connect({ at: session.startedAt });
    describe(connection, session);
  }
  if (sequence.loss) log.lose(sequence.loss);
  log.finish();
}

function describe(
  connection: LogConnection,
  { agentCommand, startedAt, endedAt }: z.infer<typeof sessionSchema>,
): void {
  connection.describe({ at: startedAt });
  if (typeof endedAt === 'number') connection.close(endedAt);
  if (!agentCommand) return;
  // The command is one string, whose quotes are lost.
  const command = agentCommand.trim().split(/\s+/);
  connection.describe({ command, name: nameFromCommand(maskCommand(command)) });
}

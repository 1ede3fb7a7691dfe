import type { PairedFrame } from '../../../protocol/exchanges.js';
import type { Connection, Frame } from '../../../protocol/frame.js';
import { attempt } from '../../../text/errors.js';
import { asObject } from '../../../text/json.js';
import { isTooComplex } from '../../../text/json-walk.js';
import { excerpt } from '../../../text/text.js';
import type { Rule } from '../rule.js';

export const stdoutNoise = {
  id: 'stdout-noise',
  level: 'error',
  explanation: 'An agent or server wrote a line to stdout that is no message.',
  sections: { acp: 'transports#stdio', mcp: '2025-11-25/basic/transports#stdio' },
  watchFrames: (handshake) => (paired) => {
    const { connection } = handshake;
    if (!isLogLine(paired, connection)) return [];
    const message = `${excerpt(connection.name)} wrote to stdout what is no message: ${excerpt(paired.frame.line, 80)}`;
    return [{ message, topic: `the ${paired.frame.from} wrote to stdout what is no message` }];
  },
} as const satisfies Rule;

/** Whether a line is no message as it was sent. One that the tap cut or an importer reshaped may have been one. */
export function isUnreadable({ frame, unreadable }: PairedFrame): boolean {
  return unreadable && !frame.cut && frame.note === undefined;
}

export function isLogLine(paired: PairedFrame, { url }: Connection): boolean {
  if (paired.frame.from === 'client' || url !== null) return false;
  return isUnreadable(paired) ? !isMeantAsMessage(paired.frame) : isLogRecord(paired);
}

/** A logger's JSON may have a `method`, a `result` or an `error`, among members that no message has. */
function isLogRecord({ frame, json, steps: [step] }: PairedFrame): boolean {
  if (frame.cut || frame.note !== undefined) return false;
  if (Array.isArray(json)) return json.length === 0;
  const record = asObject(json);
  if ('jsonrpc' in record || 'params' in record || (step?.kind === 'response' && step.exchange)) return false;
  return Object.keys(record).some((key) => !['id', 'method', 'result', 'error'].includes(key));
}

/** A message that is malformed, nested too deeply or cut off by a kill is no log line. */
function isMeantAsMessage({ line, unterminated }: Frame): boolean {
  if (isTooComplex(line)) return line.startsWith('{');
  const values = attempt(() => [JSON.parse(line)].flat());
  return values?.some((value) => 'jsonrpc' in asObject(value)) ?? (unterminated && line.startsWith('{'));
}

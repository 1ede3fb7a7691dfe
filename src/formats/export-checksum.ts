import { checksumOf } from '../store/checksum.js';
import { isObject } from '../text/json.js';
import type { InterchangeLine, LineOf } from './interchange.js';

/** The list is part of format 2. A field that is added later stays out of it, since older readers drop that field. */
const CHECKED_FIELDS: { [Type in InterchangeLine['type']]: (keyof LineOf<Type>)[] } = {
  recording: ['format'],
  connection: [
    'id',
    'run',
    'protocol',
    'name',
    'parent',
    'at',
    'nameGuessed',
    'command',
    'cwd',
    'url',
    'mask',
    'timed',
  ],
  frame: [
    'connection',
    'at',
    'from',
    'line',
    'base64',
    'sent',
    'sentBase64',
    'masked',
    'cut',
    'unterminated',
    'http',
    'note',
  ],
  end: ['connection', 'at', 'exitCode', 'signal', 'loss'],
};

/** It goes by the values and not by their spelling, so other line ends, encodings and orders of keys leave it as it is. */
export function checksumOfLine(line: InterchangeLine, before = 0): number {
  const values: Record<string, unknown> = line;
  let checksum = before;
  for (const field of ['type', ...CHECKED_FIELDS[line.type]]) {
    const value = values[field] ?? null;
    if (value === null) continue;
    const text =
      typeof value === 'string' ? value : JSON.stringify(value, field === 'http' ? withSortedKeys : undefined);
    checksum = checksumOf(text, checksumOf(`\n${field}=`, checksum));
  }
  return checksum;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

// Matches control characters, and the marks that reorder or break a line.
const UNPRINTABLE = /[^ -~\u00a0-\uffff]|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const SLICE_LENGTH = 1024 * 1024;
/** The escape of each character. Those of the form `\u0007` are added as they are met. */
const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Recorded text made safe for a terminal. The escapes are JSON's, so a line of JSON keeps its meaning. */
export function printable(text: string): string {
  if (text.length <= SLICE_LENGTH) return text.replace(UNPRINTABLE, escapeOf);
  return [...slicesOf(text)].map(printable).join('');
}

/** V8 aborts when one replacement has tens of millions of matches. No slice ends within a surrogate pair. */
export function* slicesOf(text: string): Generator<string> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + SLICE_LENGTH - Number((text.codePointAt(start + SLICE_LENGTH - 1) ?? 0) > 0xffff);
    yield text.slice(start, end);
  }
}

function escapeOf(char: string): string {
  ESCAPES[char] ??= `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return ESCAPES[char];
}

/** Like `printable`, but it keeps line breaks. */
export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

/** Makes a text printable, and cuts it to about `limit` characters. */
export function excerpt(text: string, limit = 120): string {
  return text.length > limit ? `${printable(text.slice(0, limit))}…` : printable(text);
}

/** A command line to paste into a POSIX shell. */
export function commandLine(words: string[]): string {
  return printable(words.map(shellWord).join(' '));
}

/** A text as one word of a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Flags with no value are left out. A value that starts with a dash is joined to its flag, or it would be taken for one. */
export function flagWords(flags: Record<string, string | null | undefined>): string[] {
  return Object.entries(flags).flatMap(([flag, value]) => {
    if (!value) return [];
    return value.startsWith('-') ? `--${flag}=${value}` : [`--${flag}`, value];
  });
}

export function tapsCommand(words: string[], flags: Parameters<typeof flagWords>[0]): string {
  return commandLine(['taps', ...words, ...flagWords(flags)]);
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatDuration(ms: number): string {
  if (ms < 10) return `${ms.toFixed(1)} ms`;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = ms / 1000;
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

/** An id is shortened to its end, because ids often start alike, with a word or a time. */
export function endOfId(id: string): string {
  return printable(id.length > 9 ? `…${[...id.slice(-16)].slice(-8).join('')}` : id);
}

export function formatAge(at: number, now: number): string {
  const age = now - at;
  if (Math.abs(age) < 1000) return 'just now';
  return age > 0 ? `${formatDuration(age)} ago` : `${formatDuration(-age)} from now`;
}

export function isAscii(text: string): boolean {
  return !/[\u0080-\uffff]/.test(text);
}

export function utf8Length(text: string): number {
  return isAscii(text) ? text.length : new TextEncoder().encode(text).length;
}

/** Decodes base64 in Node and in a browser. Like `Buffer.from`, it skips what it cannot read. */
export function bytesOfBase64(base64: string): Uint8Array {
  const [unpadded = ''] = base64.replaceAll('-', '+').replaceAll('_', '/').split('=', 1);
  const digits = unpadded.replace(/[^A-Za-z\d+/]/g, '');
  const latin1 = atob(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  return new Uint8Array(latin1.length).map((_, index) => latin1.charCodeAt(index));
}

/** The time from one instant to another. Epoch milliseconds in a double are exact to about a microsecond. */
export function elapsedMs(from: number, to: number): number {
  return Math.round((to - from) * 1000) / 1000;
}

/** The local time of day, to the millisecond. */
export function clockTime(at: number): string {
  const date = new Date(at);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, '0')}`;
}

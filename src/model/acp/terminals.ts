import { asNumber, asObject, asString, type JsonObject, spell } from '../../text/json.js';
import { getOrAdd } from '../../text/lists.js';
import { bytesOfBase64 } from '../../text/text.js';
import type { Entry, TerminalEntry } from '../session.js';
import type { OnResponse } from './client-requests.js';
import { entryAt, type Moment } from './moment.js';

/** Follows the terminals of one session: the client's in v1, the agent's own in v2. */
export class Terminals {
  readonly #entries: Entry[];
  /** A key says whether the terminal is replayed history, and then gives its id. */
  readonly #byId = new Map<string, TerminalEntry>();
  /** Each chunk is base64 by itself, but a character may span two. */
  readonly #decoders = new Map<TerminalEntry, InstanceType<typeof TextDecoder>>();

  constructor(entries: Entry[]) {
    this.#entries = entries;
  }

  /** Takes any `terminal/*` request. */
  requested(method: string, params: JsonObject, moment: Moment): OnResponse {
    if (method !== 'terminal/create') {
      const known = this.#byId.get(`false ${spell(params.terminalId)}`);
      return ({ result, error }, { number }) => {
        if (!known) return;
        observe(known, asObject(result), number);
        if (!error && /\/(kill|release|wait_for_exit)$/.test(method)) known.endFrame ??= number;
      };
    }
    const entry = this.#start('client', params, moment);
    // A lenient editor may take words that are no list of texts.
    const words = [params.command ?? '', params.args ?? []].flat().map(spell);
    entry.command = words.join(' ');
    entry.argv = words.length > 1 ? words : null;
    entry.cwd = asString(params.cwd) ?? null;
    return ({ result, error }) => {
      entry.error = error;
      entry.terminalId = asString(asObject(result).terminalId) ?? null;
      this.#byId.set(`false ${entry.terminalId}`, entry);
    };
  }

  /** Takes a `terminal_update` or a `terminal_output_chunk`. */
  update(update: JsonObject, moment: Moment): void {
    const key = `${moment.replayed} ${spell(update.terminalId)}`;
    const entry = getOrAdd(this.#byId, key, () => this.#start('agent', update, moment));
    if (update.command !== undefined) entry.command = asString(update.command) ?? '';
    if (update.cwd !== undefined) entry.cwd = asString(update.cwd) ?? null;
    if (update.output !== undefined) {
      entry.output = '';
      this.#decoders.delete(entry);
    }
    const data = asString(update.data ?? asObject(update.output).data);
    if (data !== undefined) {
      const decoder = getOrAdd(this.#decoders, entry, () => new TextDecoder());
      entry.output += decoder.decode(bytesOfBase64(data), { stream: true });
    }
    observe(entry, { exitStatus: update.exitStatus }, moment.frame.number);
  }

  #start(by: TerminalEntry['by'], fields: JsonObject, moment: Moment): TerminalEntry {
    const entry: TerminalEntry = {
      kind: 'terminal',
      ...entryAt(moment, fields),
      by,
      terminalId: asString(fields.terminalId) ?? null,
      command: '',
      argv: null,
      cwd: null,
      output: '',
      truncated: by === 'client',
      exitCode: null,
      signal: null,
      endFrame: null,
      error: null,
    };
    this.#entries.push(entry);
    return entry;
  }
}

/** The result of `terminal/wait_for_exit` is itself an exit status. */
function observe(entry: TerminalEntry, result: JsonObject, frame: number): void {
  const { exitCode, signal } = asObject(result.exitStatus ?? result);
  entry.exitCode = asNumber(exitCode) ?? entry.exitCode;
  entry.signal = asString(signal) ?? entry.signal;
  // A pseudo-terminal gives the code 0 beside the signal that killed its command.
  if (entry.signal && entry.exitCode === 0) entry.exitCode = null;
  if ((entry.exitCode ?? entry.signal) !== null) entry.endFrame ??= frame;
  if (typeof result.output !== 'string') return;
  entry.output = result.output;
  entry.truncated = result.truncated === true || (entry.exitCode ?? entry.signal) === null;
}

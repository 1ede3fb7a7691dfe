import { type Protocol, peerOf, type Sender } from '../../../../protocol/frame.js';
import { excerptJson } from '../../../../text/json.js';
import { getOrAdd } from '../../../../text/lists.js';
import { excerpt } from '../../../../text/text.js';
import type { Input } from '../../input.js';
import type { ReadingJob } from '../../stage.js';
import { Launches } from '../launches.js';
import { Log } from '../log.js';
import { hidesItsShape, withOurMasks } from '../redactions.js';
import { commonKeys, type Entry, type Side } from './entry.js';
import { findLabels, isDirectionKey, type Labels } from './labels.js';
import { lacksPayload, protocolOfMethod, protocolOfVersion } from './methods.js';
import { Senders } from './senders.js';
import { Times } from './times.js';

const CONNECTION_KEY = /(?:^|\.)(?:server|agent|connection|instance)[_-]?(?:name|id|label)?$/i;
const NAME_KEY = /(?:server|agent)[_-]?(?:name|label)?$/i;
const PLACEHOLDER = /\[redacted[^\]"\\]{0,40}\]|<redacted[^>"\\]{0,40}>|(?<=")(?:redacted|\*{3,})(?=")/gi;

/** Learns from a log's first entries how it is laid out, and turns each entry into a frame. */
export class Capture {
  readonly log: Log;
  readonly #input: Input;
  readonly #protocol: Protocol;
  readonly #times: Times;
  readonly #labels: Labels | undefined;
  /** The field that tells several agents or servers apart. */
  readonly #connectionKey: string | undefined;
  readonly #programs = new Map<unknown, { launches: Launches; senders: Senders }>();
  #at: number;

  constructor({ input, stage, zone }: ReadingJob, sample: Entry[]) {
    const firstOf = (tell: typeof protocolOfMethod) => sample.map(({ message }) => tell(message)).find(Boolean);
    const protocol = firstOf(protocolOfMethod) ?? firstOf(protocolOfVersion);
    if (!protocol) throw input.refusal('it holds no JSON-RPC message that is particular to ACP or to MCP');
    this.log = new Log(stage, 'jsonrpc', protocol);
    this.#input = input;
    this.#protocol = protocol;
    this.#times = new Times(sample, zone);
    this.#at = this.#times.first ?? Date.now();
    this.#connectionKey = commonKeys(sample).find((key) => CONNECTION_KEY.test(key));
    this.#labels = findLabels(sample, this.#certainSides(sample));
    const unfit = this.#labels ? undefined : commonKeys(sample).find(isDirectionKey);
    if (unfit)
      this.log.lose(`its "${excerpt(unfit)}" does not go with the methods, so the log may hold more than two parties`);
  }

  add(entry: Entry): void {
    const { number, message } = entry;
    const other = protocolOfMethod(message) ?? this.#protocol;
    if (other !== this.#protocol)
      throw this.#input.refusal(
        `it is ${other.toUpperCase()}, in a log of ${this.#protocol.toUpperCase()}: split the log in two`,
        number,
      );
    const notes = this.#programs.size === 0 ? this.#notesOnLayout() : [];
    const { launches, senders } = this.#programOf(entry);
    const at = this.#times.of(entry);
    if (at === undefined && this.#times.key !== undefined) notes.push('its time is that of the frame before');
    this.#at = at ?? this.#at;

    const side = this.#sideOf(entry, senders, notes);
    const from: Sender = side === undefined ? 'stderr' : side === 'client' ? side : peerOf(this.#protocol);
    const rival = side && senders.rivalOf(entry, side);
    if (rival?.line === entry.line)
      throw this.#input.refusal(
        `it repeats the open request of line ${rival.number}, as in a log of both ends or of several connections: keep one`,
        number,
      );
    senders.add(entry, side);
    const frame = { at: this.#at, from, ...withOurMasks(entry.line, PLACEHOLDER), note: notes.join('; ') || undefined };
    const connection = launches.add(frame);
    if (at === undefined) connection.describe({ timed: false });
    if (!side) connection.lose(`the log does not say who sent line ${number}, and either side may have`);
    if (rival)
      connection.lose(`lines ${rival.number} and ${number} have one id, so the log may hold several connections`);
    if (frame.masked && hidesItsShape(frame.line)) connection.lose(`a whole part of line ${number} was redacted`);
    if (lacksPayload(message)) connection.lose(`line ${number} has no parameters, so the log may lack its payloads`);
  }

  #sideOf(entry: Entry, senders: Senders, notes: string[]): Side | undefined {
    const labelled = this.#labels?.sides.get(entry.fields.get(this.#labels.key));
    if (labelled && this.#labels?.isNamed) return labelled;
    const inferred = senders.certain(entry) ?? (labelled ? undefined : senders.likely(entry));
    if (labelled && (inferred?.side ?? labelled) === labelled) return labelled;
    notes.push(
      inferred ? `its sender is taken from ${inferred.basis}` : 'its sender is unknown, so it is kept as stderr',
    );
    return inferred?.side;
  }

  #programOf({ fields }: Entry): { launches: Launches; senders: Senders } {
    const id = fields.get(this.#connectionKey ?? '');
    const name = typeof id === 'string' && NAME_KEY.test(this.#connectionKey ?? '') ? id : undefined;
    const head = { name, timed: this.#times.key !== undefined };
    return getOrAdd(this.#programs, id, () => ({ launches: new Launches(this.log, head), senders: new Senders() }));
  }

  #certainSides(sample: Entry[]): Map<Entry, Side> {
    const byProgram = new Map<unknown, Senders>();
    const sides = new Map<Entry, Side>();
    for (const entry of sample) {
      const senders = getOrAdd(byProgram, entry.fields.get(this.#connectionKey ?? ''), () => new Senders());
      const side = senders.certain(entry)?.side;
      if (side) sides.set(entry, side);
      senders.add(entry, side);
    }
    return sides;
  }

  #notesOnLayout(): string[] {
    const meanings = [...(this.#labels?.sides ?? [])].map(
      ([value, side]) => `${excerptJson(value, 40)} is the ${side === 'client' ? side : peerOf(this.#protocol)}`,
    );
    return [
      excerpt(this.#times.note),
      ...(this.#labels ? [`in ${excerpt(this.#labels.key)}, ${meanings.slice(0, 4).join(' and ')}`] : []),
      ...(this.#connectionKey ? [`${excerpt(this.#connectionKey)} tells connections apart`] : []),
    ];
  }
}

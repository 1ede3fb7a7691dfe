import type { Sender } from '../../protocol/frame.js';
import { selectRows } from '../../store/derived/queries.js';
import type { TurnRow } from '../../store/derived/schema.js';
import { BEFORE_ALL, countFramesBetween } from '../../store/frame-positions.js';
import { type Candidate, type RunRow, selectCandidates, selectConnections } from '../../store/queries.js';
import type { Database } from '../../store/sqlite.js';
import { escapeRegExp } from '../../text/text.js';
import { chunkOf, mayBeStreamed, textTest } from '../derived/text-filter.js';

/** The first frame of a session in which a text was found. */
export interface TextMatch {
  /** The session is null for frames that belong to none, or not to just one. */
  session: string | null;
  frame: number;
  connection: string;
  from: Sender;
  at: number;
  excerpt: string;
  /** How many frames of that session have the text. */
  count: number;
}

const SESSION_ID = /"sessionId" ?: ?("(?:[^"\\]|\\.){0,1000}")/;

/** Returns a function that says where one of these runs has a text. It reads no frame of a run whose filter lacks it. */
export function runSearcher(
  db: Database,
  runs: RunRow[],
  text: string,
  since = Number.NEGATIVE_INFINITY,
): (run: RunRow) => TextMatch[] {
  const filters = selectRows(db, 'text_filters', runs);
  const mayHave = textTest(text);
  const { plainPart, inText } = new TextFinder(text);
  return (run) => {
    const [filter] = filters.get(run.id) ?? [];
    const may = filter ? mayHave(filter.bits) : { lines: true, streams: true };
    const streams = may.streams && mayBeStreamed(selectRows(db, 'streamed_texts', [run]).get(run.id) ?? [], inText);
    if (!may.lines && !streams) return [];
    let previous = BEFORE_ALL;
    let frame = 0;
    const candidates = selectCandidates(db, run, plainPart, since, streams);
    return searchFrames(db, run, text, candidates, streams).map((match) => {
      const rowId = match.frame;
      frame += countFramesBetween(db, run, previous, [match.at, rowId]);
      previous = [match.at, rowId];
      return { ...match, frame };
    });
  };
}

/**
 * Finds a text whatever its case: once for each session, in order of time. A match's `frame` is its candidate's id.
 * Chunks are joined only if all of them are among the candidates.
 */
export function searchFrames(
  db: Database,
  run: RunRow,
  text: string,
  candidates: Iterable<Candidate>,
  hasAllChunks = true,
): TextMatch[] {
  const finder = new TextFinder(text);
  let place: ReturnType<typeof sessionPlacer> | undefined;
  const firsts = new Map<string | null, TextMatch>();
  for (const [frame, connection, at, from, line, sent] of candidates) {
    const streamed = hasAllChunks && from === 'agent' ? finder.inChunks(connection, line) : undefined;
    const excerpt = streamed ?? finder.inLine(line) ?? finder.inLine(sent ?? '');
    if (excerpt === undefined) continue;
    place ??= sessionPlacer(db, run);
    const session = place(connection, at, line);
    const first = firsts.get(session) ?? { session, frame, connection, from, at, excerpt, count: 0 };
    first.count++;
    firsts.set(session, first);
  }
  return [...firsts.values()];
}

/** The session that a line names, or else the only one that had a turn running. Lines must come in order of time. */
function sessionPlacer(db: Database, run: RunRow): (connection: string, at: number, line: string) => string | null {
  const connections = selectConnections(db, run);
  const agentOf = new Map(connections.map(({ id, protocol, parent }) => [id, protocol === 'acp' ? id : parent]));
  const sessions = selectRows(db, 'sessions', [run]).get(run.id) ?? [];
  const byQuotedId = new Map(sessions.map(({ session }) => [JSON.stringify(session), session]));
  const waiting = (selectRows(db, 'turns', [run]).get(run.id) ?? []).sort((a, b) => b.startedAt - a.startedAt);
  let running: TurnRow[] = [];
  return (connection, at, line) => {
    const named = byQuotedId.get(SESSION_ID.exec(line)?.[1] ?? '');
    if (named !== undefined) return named;
    while ((waiting.at(-1)?.startedAt ?? Number.POSITIVE_INFINITY) <= at) running.push(waiting.pop() as TurnRow);
    running = running.filter(({ endedAt }) => (endedAt ?? at) >= at);
    const [turn, other] = running.filter((one) => one.connection === agentOf.get(connection));
    return turn && !other ? turn.session : null;
  };
}

const CONTEXT = 40;

/** Finds a text in recorded lines as a person saw it: in any case, through JSON's escapes, and across chunks. */
class TextFinder {
  /** A part of the text that every line which has it must have too, letter for letter but for ASCII case. */
  readonly plainPart: string;
  readonly inText: RegExp;
  readonly #inLine: RegExp;
  readonly #length: number;
  /** For each message that is being streamed, its end so far. */
  readonly #tails = new Map<string, string>();

  constructor(text: string) {
    const parts = text.split(/[^\w .,:;-]/);
    this.plainPart = parts.reduce((longest, part) => (part.length > longest.length ? part : longest));
    this.inText = new RegExp(escapeRegExp(text), 'i');
    this.#inLine = new RegExp(text.replace(/[^\w .,:;-]|\./g, anySpelling), 'i');
    this.#length = text.length;
  }

  /** Returns the text with what surrounds it. */
  inLine(line: string): string | undefined {
    return excerptOf(this.#inLine.exec(line));
  }

  /** Like `inLine`, for the message that this line adds a chunk to. The text must end within that chunk. */
  inChunks(connection: string, line: string): string | undefined {
    const chunk = chunkOf(line);
    if (!chunk) return undefined;
    const key = `${connection} ${chunk.stream}`;
    const tail = this.#tails.get(key) ?? '';
    const joined = tail + chunk.text;
    this.#tails.set(key, joined.slice(-(this.#length + CONTEXT)));
    const start = Math.max(0, tail.length - this.#length + 1);
    const match = this.inText.exec(joined.slice(start));
    return excerptOf(match && { input: joined, index: start + match.index, 0: match[0] });
  }
}

/** A pattern for one character as it is, or as JSON may escape it, also within another JSON string. */
function anySpelling(character: string): string {
  const cases = [character, character.toLowerCase(), character.toUpperCase()].filter((one) => one.length === 1);
  const codes = cases.map((one) => `u${one.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const short = escapeRegExp(JSON.stringify(character).slice(1, -1).replace(/^\\/, ''));
  return `(?:${escapeRegExp(character)}|\\\\{1,3}(?:${[...new Set([short, ...codes])].join('|')}))`;
}

function excerptOf(match: { input: string; index: number; 0: string } | null): string | undefined {
  if (!match) return undefined;
  const start = Math.max(0, match.index - CONTEXT);
  const end = match.index + match[0].length + CONTEXT;
  return `${start > 0 ? '…' : ''}${match.input.slice(start, end)}${end < match.input.length ? '…' : ''}`;
}

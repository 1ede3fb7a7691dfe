import { filesOf } from '../../model/agents/files.js';
import type { SessionRecord } from '../../model/disk/records.js';
import { resolvePath } from '../../model/paths.js';
import { OPENS_SESSION, sessionIdOf, updateOf } from '../../protocol/acp.js';
import { Pairing, type Step } from '../../protocol/exchanges.js';
import { frameOfLine, MAX_FRAME_BYTES } from '../../protocol/frame.js';
import type { Request } from '../../protocol/message.js';
import { emptyToolCall, mergeToolCallUpdate } from '../../protocol/tool-calls.js';
import { RunningTurns } from '../../protocol/turns.js';
import { asArray, asObject, asString, type JsonObject } from '../../text/json.js';
import type { Heard } from './witness.js';

export interface DueFolder {
  folder: string;
  /** No turn that this scan can be about began before this time. */
  from: number;
  /** The files that the agent has said it changes, from the root. */
  named: string[];
}

const LF = 0x0a;
const MAX_NAMED = 10_000;

/** Follows the traffic, to know which folders must be scanned: when a session opens, and at both ends of each turn. */
export class TurnWatch {
  /** The folders of each session. */
  readonly sessions: Map<string, string[]>;
  readonly #isPaced: boolean;
  readonly #onSession: (record: SessionRecord) => void;
  readonly #pairing = new Pairing('acp');
  readonly #turns = new RunningTurns((session) => this.#passedBoundary(String(session)));
  readonly #unfinishedLines = { client: [] as Buffer[], agent: [] as Buffer[] };
  readonly #due = new Set<string>();
  /** When each session began to work, until a scan has followed the end of that work. */
  readonly #workingSince = new Map<string, number>();
  readonly #named = new Set<string>();
  #now = 0;

  constructor(sessions: Map<string, string[]>, isPaced: boolean, onSession: (record: SessionRecord) => void) {
    this.sessions = sessions;
    this.#isPaced = isPaced;
    this.#onSession = onSession;
  }

  /** Whether traffic is to come that the next scanner could not understand. */
  get isBusy(): boolean {
    const isOpening = this.#pairing.awaited().some(({ request }) => OPENS_SESSION.test(request.method));
    return isOpening || this.#workingFolders().length > 0 || this.#unfinishedLines.client.length > 0;
  }

  hear({ from, bytes, at }: Heard): void {
    this.#now = at;
    const pieces = this.#unfinishedLines[from];
    let start = 0;
    for (let end = bytes.indexOf(LF); end !== -1; end = bytes.indexOf(LF, start)) {
      const line = Buffer.concat([...pieces.splice(0), bytes.subarray(start, end)]).toString();
      for (const step of this.#pairing.add(frameOfLine(line, from)).steps) this.#follow(step);
      start = end + 1;
    }
    if (start < bytes.length) pieces.push(bytes.subarray(start));
    if (pieces.reduce((sum, { length }) => sum + length, 0) > MAX_FRAME_BYTES) pieces.splice(0);
  }

  agentEnded(): void {
    this.#makeDue(this.#workingFolders());
  }

  /** Returns the folders that are due, and forgets them: the caller must scan them now. */
  takeDue(now: number): DueFolder[] {
    const due = [...this.#due].map((folder) => {
      const working = [...this.#workingSince].filter(([session]) => this.sessions.get(session)?.includes(folder));
      return { folder, from: Math.min(now, ...working.map(([, since]) => since)), named: [...this.#named] };
    });
    this.#due.clear();
    for (const session of this.#workingSince.keys())
      if (!this.#turns.isRunning(session)) this.#workingSince.delete(session);
    if (this.#workingFolders().length === 0) this.#named.clear();
    return due;
  }

  #follow(step: Step): void {
    const { message, exchange } = step;
    const session = sessionIdOf(message, exchange?.request);
    if (exchange && OPENS_SESSION.test(exchange.request.method)) {
      const folders = foldersOf(exchange.request);
      if (message.kind === 'request') this.#makeDue(folders);
      else if (message.kind === 'response' && !message.error && session !== undefined) {
        this.sessions.set(session, folders);
        this.#onSession({ type: 'session', id: session, at: this.#now, folders });
      }
    }
    this.#turns.add(step);
    if (message.kind === 'response') return;
    const { params, method } = message;
    if (method === 'fs/write_text_file') this.#noteNamed(session, { rawInput: { path: params.path } });
    else if (method === 'session/request_permission') this.#noteNamed(session, asObject(params.toolCall));
    else if (asString(updateOf(message).sessionUpdate)?.startsWith('tool_call'))
      this.#noteNamed(session, updateOf(message));
  }

  #passedBoundary(session: string): void {
    const isFirst = !this.#workingSince.has(session);
    if (isFirst) this.#workingSince.set(session, this.#now);
    // A paced client has waited for the scan before, so one more could only race with the agent.
    if (!isFirst || !this.#isPaced) this.#makeDue(this.sessions.get(session));
  }

  /** A subagent's session has no folders of its own. */
  #workingFolders(): string[] {
    return [...this.#workingSince.keys()].flatMap((session) => this.sessions.get(session) ?? []);
  }

  #makeDue(folders: string[] = []): void {
    for (const folder of folders) this.#due.add(folder);
  }

  #noteNamed(session: string | undefined, update: JsonObject): void {
    const [cwd] = this.sessions.get(session ?? '') ?? this.#workingFolders();
    if (cwd === undefined || this.#named.size >= MAX_NAMED) return;
    const entry = emptyToolCall();
    mergeToolCallUpdate(entry, update, 1);
    if (entry.toolKind === 'read' || entry.toolKind === 'search') return;
    for (const { path } of filesOf({ entry, session: { cwd } })) this.#named.add(resolvePath(cwd, path));
  }
}

function foldersOf({ params }: Request): string[] {
  const given = [params.cwd, ...asArray(params.additionalDirectories)];
  return [...new Set(given.filter((folder) => typeof folder === 'string'))];
}

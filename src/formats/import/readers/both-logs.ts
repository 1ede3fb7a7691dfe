import { createHash } from 'node:crypto';
import { getOrAdd } from '../../../text/lists.js';

export interface AppLine {
  server: string;
  /** Whether a line's level stands before the server's name. It does in `mcp.log`, and not in a server's own log. */
  levelFirst: boolean;
  at: number;
  text: string;
}

/** Each log reads the clock by itself. */
const SAME_MOMENT_MS = 1000;
/** This limit bounds memory, and is far more than anyone pastes. */
const MAX_REMEMBERED_LINES = 50_000;

/** Claude Desktop writes each line to two logs, and people paste both. */
export class BothLogs {
  readonly #lose: (reason: string) => void;
  /** The times of the lines that only one log has shown so far, by that log and their digest. */
  readonly #unmatched = new Map<string, number[]>();
  readonly #firstLines = new Map<string, AppLine>();
  #remembered = 0;

  constructor(lose: (reason: string) => void) {
    this.#lose = lose;
  }

  /** A line is `earlier` if the second log reaches further back than the first. */
  relate(line: AppLine): 'new' | 'repeat' | 'earlier' {
    const { server, levelFirst, at, text } = line;
    const first = getOrAdd(this.#firstLines, server, () => ({ ...line, text: '' }));
    const isOfSecondLog = levelFirst !== first.levelFirst;
    const hasRoom = this.#remembered < MAX_REMEMBERED_LINES;
    if (!hasRoom && !isOfSecondLog) return 'new';

    const digest = createHash('sha256').update(`${server}\n${text}`).digest('base64');
    const times = this.#unmatched.get(`${!levelFirst} ${digest}`) ?? [];
    const match = times.findIndex((time) => Math.abs(time - at) <= SAME_MOMENT_MS);
    if (match !== -1) {
      times.splice(match, 1);
      return 'repeat';
    }
    if (hasRoom) getOrAdd(this.#unmatched, `${levelFirst} ${digest}`, () => []).push(at);
    else this.#lose("it joins mcp.log and a server's log, which are too long to compare: import one of them");
    this.#remembered++;
    return isOfSecondLog && at < first.at ? 'earlier' : 'new';
  }
}

import { isDeepStrictEqual } from 'node:util';
import type { Source } from './config-file.js';
import { type Entry, type Launch, wordsAt } from './entries.js';
import type { Config } from './find-configs.js';
import { type FoundTap, findTap } from './find-tap.js';
import { isInRunnerCache, PLACEHOLDER, type TapSettings, tapWords, vanishedPaths } from './installation.js';
import { Refusal } from './layout.js';
import type { Machine } from './machine.js';
import { isCommandLine, obstacleToEditing, obstacleToWrapping } from './obstacles.js';
import { type Insertion, putTapsIn, takeTapsOut } from './rewrite.js';

/** What would become of an entry. With neither a change nor a reason, it already is as asked. */
export interface Outcome {
  entry: Entry;
  /** Whether it has a tap now. */
  wrapped: boolean;
  changes: boolean;
  /** Why it cannot be changed. */
  reason: string | undefined;
}

export interface Plan {
  config: Config;
  outcomes: Outcome[];
  after: Source;
}

export interface WrapRequest {
  /** What was asked for in so many words. A tap that is already there is brought into line with it. */
  asked: Partial<TapSettings>;
  /** The database of a new tap, if none was asked for. */
  db?: string;
}

/** A reason, or undefined if there is nothing to do. */
type Decision<Change> = Change | string | undefined;

export function planWrap(config: Config, entries: Entry[], request: WrapRequest, machine: Machine): Plan {
  const decide = (entry: Entry, tap: FoundTap | undefined): Decision<Insertion> => {
    const { launch, name, protocol } = entry;
    const { tapHttp, ...forBoth } = request.asked;
    const asked = protocol === 'acp' ? request.asked : forBoth;
    if (tap && (entry.fields.remote === true || !needsRenewing(tap, asked))) return undefined;
    const words = tap && launch ? wordsWithoutTaps(config.file, launch) : entry.words;
    const obstacle = obstacleToWrapping({ ...entry, words }, config, machine) ?? obstacleToEditing(config);
    if (obstacle || !launch) return obstacle;

    const fresh = { name, db: request.db, mask: true, tapMcp: protocol === 'acp' };
    const kept = tap?.protocol === protocol ? tap.options : undefined;
    const prefix = tapWords(protocol, { ...(kept ?? fresh), ...asked });
    const expanded = prefix.find((word) => PLACEHOLDER.test(word) && !entry.words?.includes(word));
    if (expanded) return `its host might take a part of ${expanded} for a placeholder`;
    const inLine = isCommandLine(words?.[0] ?? '');
    if (inLine && prefix.some((word) => /[^\p{L}\p{N}_@+=:,./\\-]/u.test(word)))
      return 'its command is a whole command line, in which the tap would need quotes: move its arguments into args';
    return { launch, prefix, inLine };
  };
  return plan(config, entries, decide, (insertions) => {
    const launches = insertions.map(({ launch }) => launch);
    return putTapsIn(takeTapsOut(config.file, launches), insertions);
  });
}

export function planUnwrap(config: Config, entries: Entry[]): Plan {
  const decide = (entry: Entry, tap: FoundTap | undefined): Decision<Launch> =>
    tap && (obstacleToEditing(config) ?? entry.launch);
  return plan(config, entries, decide, (launches) => takeTapsOut(config.file, launches));
}

/** Whether a tap would not start, or not for long. */
function isStale({ launcher }: FoundTap): boolean {
  return vanishedPaths(launcher).length > 0 || launcher.some(isInRunnerCache);
}

function needsRenewing(tap: FoundTap, asked: Partial<TapSettings>): boolean {
  if (!tap.isLocal) return false;
  return isStale(tap) || (tap.options !== undefined && !isDeepStrictEqual({ ...tap.options, ...asked }, tap.options));
}

function wordsWithoutTaps(source: Source, launch: Launch): string[] | undefined {
  return wordsAt(takeTapsOut(source, [launch]).value, launch);
}

function plan<Change extends object>(
  config: Config,
  entries: Entry[],
  decide: (entry: Entry, tap: FoundTap | undefined) => Decision<Change>,
  rewrite: (changes: Change[]) => Source,
): Plan {
  const taps = entries.map(({ words = [] }) => findTap(words));
  let decisions = entries.map((entry, index) => orReason(() => decide(entry, taps[index])));
  const rewriteAll = (): Source => rewrite(decisions.filter((decision) => typeof decision === 'object'));
  let after = orReason(rewriteAll);
  if (typeof after === 'string') {
    // One parse for each entry is slow in a large file, so it is done only to find those at fault.
    decisions = decisions.map((decision) => {
      const alone = typeof decision === 'object' ? orReason(() => rewrite([decision])) : undefined;
      return typeof alone === 'string' ? alone : decision;
    });
    after = orReason(rewriteAll);
  }
  const failure = typeof after === 'string' ? after : undefined;
  const outcomes = entries.map((entry, index): Outcome => {
    const decision = decisions[index];
    const reason = typeof decision === 'object' ? failure : decision;
    return { entry, wrapped: taps[index] !== undefined, changes: typeof decision === 'object' && !reason, reason };
  });
  return { config, outcomes, after: typeof after === 'string' ? config.file : after };
}

function orReason<Result>(attempt: () => Result): Result | string {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

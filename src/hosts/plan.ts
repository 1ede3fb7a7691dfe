import { isAbsolute } from 'node:path';
import type { Machine } from '../shim/machine.js';
import { PLACEHOLDER } from '../shim/policy-table.js';
import type { Source } from './config-file.js';
import { type Entry, type Launch, wordsAt } from './entries.js';
import type { Config } from './find-configs.js';
import { commandWithoutTaps, type FoundTap, findTap } from './find-tap.js';
import {
  isInRunnerCache,
  LAUNCHER_OR_COMMAND,
  lacksLauncher,
  lastingLauncher,
  launcherWords,
  type TapSettings,
  tapWords,
  vanishedPaths,
} from './installation.js';
import { isCommandLine, obstacleToEditing, obstacleToWrapping, policyCheckFor } from './obstacles.js';
import { type Insertion, putTapsIn, takeTapsOut } from './rewrite.js';
import { Refusal } from './splice.js';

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
  const policyAgainst = policyCheckFor(config, machine);
  const { tapHttp, tapFiles, ...forBoth } = request.asked;
  const askedOf = ({ protocol }: Entry): Partial<TapSettings> => (protocol === 'acp' ? request.asked : forBoth);
  const insertionFor = (entry: Entry, tap: FoundTap | undefined): Decision<Insertion> => {
    const { launch, name, protocol } = entry;
    const words = tap && launch ? wordsAt(takeTapsOut(config.file, [launch]).value, launch) : entry.words;
    const obstacle =
      obstacleToWrapping({ ...entry, words }, config, machine) ??
      policyAgainst(entry, words ?? []) ??
      obstacleToEditing(config);
    if (obstacle || !launch) return obstacle;

    const fresh = { name, db: request.db, mask: true, tapMcp: protocol === 'acp' };
    const kept = tap?.protocol === protocol ? tap.options : undefined;
    const prefix = [
      ...launcherWords(entry, config, machine),
      ...tapWords(protocol, { ...(kept ?? fresh), tapFiles: protocol === 'acp', ...askedOf(entry) }),
    ];
    const expanded = prefix.find(
      (word) => word !== LAUNCHER_OR_COMMAND && PLACEHOLDER.test(word) && !entry.words?.includes(word),
    );
    if (expanded) return `its host might take a part of ${expanded} for a placeholder`;
    const inLine = isCommandLine(words?.[0] ?? '');
    if (inLine && prefix.some((word) => /[^\p{L}\p{N}_@+=:,./\\-]/u.test(word)))
      return 'its command is a whole command line, in which the tap would need quotes: move its arguments into args';
    return { launch, prefix, inLine };
  };
  const decide = (entry: Entry, tap: FoundTap | undefined): Decision<Insertion> => {
    if (!tap) return insertionFor(entry, tap);
    if (entry.fields.remote === true || !tap.isLocal) return undefined;
    const bypassed = policyAgainst(entry, commandWithoutTaps(entry.words ?? []));
    if (bypassed) return `unwrap it, since ${bypassed}`;
    if (needsRenewing(tap, askedOf(entry))) return insertionFor(entry, tap);
    const lacksTapFiles = tapFiles !== false && isWrittenWithoutTapFiles(tap);
    if (!lacksTapFiles && !lacksLauncher(tap, launcherWords(entry, config, machine))) return undefined;
    // It works as it is, so it is no failure if it cannot be brought up to date.
    const upgrade = insertionFor(entry, tap);
    return typeof upgrade === 'string' ? undefined : upgrade;
  };
  return plan(config, entries, decide, (insertions) => {
    const launches = insertions.map(({ launch }) => launch);
    return putTapsIn(takeTapsOut(config.file, launches), insertions);
  });
}

/** Whether a plan of `wrap` makes an entry start through the launcher in the home folder. */
export function needsLastingLauncher({ config, outcomes }: Plan, machine: Machine): boolean {
  const launcher = lastingLauncher(machine);
  return outcomes.some(({ entry, changes }) => changes && launcherWords(entry, config, machine).includes(launcher));
}

export function planUnwrap(config: Config, entries: Entry[]): Plan {
  const decide = (entry: Entry, tap: FoundTap | undefined): Decision<Launch> =>
    tap && (obstacleToEditing(config) ?? entry.launch);
  return plan(config, entries, decide, (launches) => takeTapsOut(config.file, launches));
}

/** Whether a tap would not start, or not for long, or lacks a setting that was asked for. */
function needsRenewing({ launcher, options }: FoundTap, asked: Partial<TapSettings>): boolean {
  if (vanishedPaths(launcher).length > 0 || launcher.some(isInRunnerCache)) return true;
  const lacks = ([key, value]: [string, unknown]): boolean => (options?.[key as keyof TapSettings] ?? false) !== value;
  return options !== undefined && Object.entries(asked).some(lacks);
}

/** A tap that someone starts by its name is theirs, and keeps the flags that they chose. */
function isWrittenWithoutTapFiles({ protocol, launcher, options, place }: FoundTap): boolean {
  const script = launcher.at(-1) ?? '';
  const isOurs = place.start === 0 && isAbsolute(script) && script.endsWith('.cjs');
  return protocol === 'acp' && isOurs && options !== undefined && !options.tapFiles;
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

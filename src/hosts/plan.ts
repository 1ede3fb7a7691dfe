import { isAbsolute } from 'node:path';
import type { Machine } from '../shim/machine.js';
import type { Source } from './config-file.js';
import {
  applyConversion,
  needsConversion,
  type PlannedConversion,
  planConversion,
} from './conversion/plan-conversion.js';
import { newerVersionOf } from './conversion/registry-agent.js';
import { conversionNoteOf, type Restoration, restorationOf, restore } from './conversion/restore.js';
import { urlOf } from './conversion/url-entry.js';
import { type Entry, type Launch, wordsAt } from './entries.js';
import type { Config } from './find-configs.js';
import { type FoundTap, findTap, serverBehindTap } from './find-tap.js';
import {
  isInRunnerCache,
  lacksLauncher,
  lastingLauncher,
  launcherWords,
  requireNoPlaceholder,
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
  /** Whether the entry has a tap now. */
  wrapped: boolean;
  changes: boolean;
  /** Why the entry cannot be changed. */
  reason: string | undefined;
  /** What the user should know before it is changed. */
  warnings: string[];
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
  /** Whether servers with a URL are taken, which may cost the user a sign-in. */
  takesUrls?: boolean;
}

const PROXY_BREAKS_OAUTH =
  'with --tap-http, OAuth fails for a server that the editor gives the agent by its URL: wrap that server too';
const HAND_WRITTEN_URL = 'its tap reaches a URL and was written by hand, so it must be changed by hand';

/** A reason, or undefined if there is nothing to do. */
type Decision<Change> = Change | string | undefined;

export function planWrap(config: Config, entries: Entry[], request: WrapRequest, machine: Machine): Plan {
  const policyAgainst = policyCheckFor(config, machine);
  const { tapHttp, tapFiles, ...forBoth } = request.asked;
  const askedOf = ({ protocol }: Entry): Partial<TapSettings> => (protocol === 'acp' ? request.asked : forBoth);
  const settingsOf = (entry: Entry, tap: FoundTap | undefined): TapSettings => {
    const { name, protocol } = entry;
    const fresh = { name, db: request.db, mask: true, tapMcp: protocol === 'acp' };
    const kept = tap?.protocol === protocol ? tap.options : undefined;
    return { ...(kept ?? fresh), tapFiles: protocol === 'acp', ...askedOf(entry) };
  };
  const conversionFor = (entry: Entry, tap: FoundTap | undefined): Decision<PlannedConversion> => {
    const restoration = restorationOf(entry);
    if (tap && !restoration) return HAND_WRITTEN_URL;
    const original = restoration?.original ?? entry;
    const planned = planConversion(original, settingsOf(entry, tap), { config, machine, policyAgainst });
    const isLeftOut = !tap && !request.takesUrls && urlOf(entry) !== undefined;
    return isLeftOut ? 'it has a URL: name it, or add --tap-http' : { ...planned, restoration };
  };
  const insertionFor = (entry: Entry, tap: FoundTap | undefined): Decision<Insertion> => {
    const { launch, protocol } = entry;
    const words = tap && launch ? wordsAt(takeTapsOut(config.file, [launch]).value, launch) : entry.words;
    const obstacle =
      obstacleToWrapping({ ...entry, words }, config, machine) ??
      policyAgainst(entry, words ?? []) ??
      obstacleToEditing(config);
    if (obstacle || !launch) return obstacle;

    const prefix = [...launcherWords(entry, config, machine), ...tapWords(protocol, settingsOf(entry, tap))];
    requireNoPlaceholder(prefix, entry.words ?? []);
    const inLine = isCommandLine(words?.[0] ?? '');
    if (inLine && prefix.some((word) => /[^\p{L}\p{N}_@+=:,./\\-]/u.test(word)))
      return 'its command is a whole command line, in which the tap would need quotes: move its arguments into args';
    return { launch, prefix, inLine };
  };
  const decide = (entry: Entry, tap: FoundTap | undefined): Decision<Insertion | PlannedConversion> => {
    if (!tap) return needsConversion(entry) ? conversionFor(entry, tap) : insertionFor(entry, tap);
    if (entry.fields.remote === true || !tap.isLocal) return undefined;
    const bypassed = policyAgainst(entry, serverBehindTap(entry, tap));
    if (bypassed) return `unwrap it, since ${bypassed}`;
    const note = conversionNoteOf(entry);
    // An agent from the registry keeps its command, unless the registry has a newer one that can be had.
    if (note?.agent && newerVersionOf(entry.name, note.agent.version, config, machine)) {
      const update = orReason(() => conversionFor(entry, tap));
      if (typeof update === 'object') return update;
    }
    const renewalFor = tap.reachesUrl ? conversionFor : insertionFor;
    if (needsRenewing(tap, askedOf(entry))) return renewalFor(entry, tap);
    const lacksTapFiles = tapFiles !== false && isWrittenWithoutTapFiles(tap);
    if (!lacksTapFiles && !lacksLauncher(tap, launcherWords(entry, config, machine))) return undefined;
    // The entry works as it is, so it is no failure if it cannot be brought up to date.
    const upgrade = orReason(() => renewalFor(entry, tap));
    return typeof upgrade === 'string' ? undefined : upgrade;
  };
  const planned = plan(config, entries, decide, (changes) => {
    const insertions = changes.filter((change) => 'launch' in change);
    const launches = insertions.map(({ launch }) => launch);
    const inserted = putTapsIn(takeTapsOut(config.file, launches), insertions);
    return changes.filter((change) => 'conversion' in change).reduce(applyConversion, inserted);
  });
  for (const { entry, changes, warnings } of planned.outcomes)
    if (tapHttp && changes && entry.protocol === 'acp') warnings.push(PROXY_BREAKS_OAUTH);
  return planned;
}

/** Whether a plan of `wrap` makes an entry start through the launcher in the home folder. */
export function needsLastingLauncher({ config, outcomes }: Plan, machine: Machine): boolean {
  const launcher = lastingLauncher(machine);
  return outcomes.some(({ entry, changes }) => changes && launcherWords(entry, config, machine).includes(launcher));
}

export function planUnwrap(config: Config, entries: Entry[]): Plan {
  const decide = (entry: Entry, tap: FoundTap | undefined): Decision<Launch | Restoration> =>
    tap && (obstacleToEditing(config) ?? restorationOf(entry) ?? (tap.reachesUrl ? HAND_WRITTEN_URL : entry.launch));
  return plan(config, entries, decide, (changes) => {
    // Each step of `wrap` is undone on the text that it left.
    const restored = changes.filter((change) => 'original' in change).reduceRight(restore, config.file as Source);
    return takeTapsOut(
      restored,
      changes.filter((change) => 'key' in change),
    );
  });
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

function plan<Change extends object & { warnings?: string[] }>(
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
    const changes = typeof decision === 'object' && !reason;
    const warnings = (changes && decision.warnings) || [];
    return { entry, wrapped: taps[index] !== undefined, changes, reason, warnings };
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

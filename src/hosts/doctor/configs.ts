import { isAbsolute } from 'node:path';
import { TAP_LAUNCHER } from '../../model/program-names.js';
import { findProgram, isPath } from '../../os/programs.js';
import type { Machine } from '../../shim/machine.js';
import { nameFromCommand } from '../../shim/names.js';
import type { Recorded } from '../../store/inspect.js';
import { maskCommand } from '../../store/masking/command-lines.js';
import { commandLine, excerpt, formatAge } from '../../text/text.js';
import { newerVersionOf } from '../conversion/registry-agent.js';
import { conversionNoteOf } from '../conversion/restore.js';
import { type Entry, labelOf } from '../entries.js';
import type { Config } from '../find-configs.js';
import { type FoundTap, findTap } from '../find-tap.js';
import { gitStateOf } from '../git-state.js';
import { reloadAdvice } from '../host-table.js';
import { isInRunnerCache, LAUNCHER_OR_COMMAND, lacksLauncher, launcherWords, vanishedPaths } from '../installation.js';
import { obstacleToEditing } from '../obstacles.js';
import { type Diagnosis, diagnoser } from './diagnosis.js';

export interface WrappedEntry {
  config: Config;
  entry: Entry;
  tap: FoundTap;
  /** Why its host must see its own command, if it must. */
  policy: string | undefined;
}

/** `recorded` is what the databases that it may record to hold, if that is known. */
export function checkWrappedEntry(
  { config, entry, tap, policy }: WrappedEntry,
  recorded: Recorded[] | undefined,
  machine: Machine,
): Diagnosis {
  const { file, host } = config;
  const say = diagnoser('entry', file.path);
  const subject = `${labelOf(entry)} in ${file.path}`;
  const taps = (verb: string): string => commandLine(['taps', verb, entry.name, '--config', file.path]);
  const rewrap = `${taps('unwrap')} && ${taps('wrap')}`;

  if (!tap.isLocal || entry.fields.remote === true)
    return say('ok', `${subject} has a tap that may run elsewhere, and is not checked`);
  const [gone] = vanishedPaths(tap.launcher);
  if (gone) {
    const effect = startsWithout(gone, tap) ? 'starts unrecorded' : 'cannot start';
    return say('error', `${subject} ${effect}: ${gone} has vanished`, taps('wrap'));
  }
  if (!tap.options || (tap.command.length === 0 && !tap.reachesUrl))
    return say(
      'warning',
      `${subject} gives its tap an option that this version lacks, or no command`,
      `See ${tap.protocol}-tap --help.`,
    );
  const [program] = vanishedPaths(tap.command.slice(0, 1));
  if (program)
    return say(
      'error',
      `${subject} cannot start: its own program ${maskCommand([program])} has vanished`,
      'Correct the path after "--".',
    );
  if (tap.protocol !== entry.protocol)
    return say('error', `${subject} has ${tap.protocol}-tap, but speaks ${entry.protocol.toUpperCase()}`, rewrap);
  if (policy) return say('warning', `${subject} is wrapped, but ${policy}`, taps('unwrap'));
  if (tap.launcher.some(isInRunnerCache))
    return say('warning', `${subject} points into a cache that may be cleared`, taps('wrap'));
  if (findTap(tap.command)) return say('warning', `${subject} is tapped twice`, rewrap);
  const agent = conversionNoteOf(entry)?.agent;
  const newer = agent && newerVersionOf(entry.name, agent.version, config, machine);
  if (newer) {
    const fix =
      agent.command[0] === 'npx' ? taps('wrap') : `${taps('unwrap')}, start it once in Zed, then ${taps('wrap')}`;
    return say('warning', `${subject} is wrapped at version ${agent.version}, and Zed's registry has ${newer}`, fix);
  }
  if (!recorded) return say('ok', `${subject} is wrapped; whether it has recorded cannot be told`);

  if (tap.reachesUrl && !tap.options.name)
    return say('ok', `${subject} is wrapped, and records under its server's own name`);

  const name = tap.options.name ?? nameFromCommand(maskCommand(tap.command));
  const [last] = recorded
    .filter((other) => other.name === name && other.protocol === tap.protocol)
    .sort((one, other) => other.at - one.at);
  const restart = `${reloadAdvice(host)}, then use ${entry.name} once.`;
  if (last) {
    const started = `${subject} last started ${formatAge(last.at, Date.now())}`;
    if (tap.reachesUrl && last.unreached)
      return say(
        'warning',
        `${started}, and got no answer: ${excerpt(last.unreached, 1000)}`,
        `See to that. ${restart}`,
      );
    if (!last.failure) return say('ok', started);
    const { exitCode, db, run } = last.failure;
    const stderr = commandLine(['taps', 'frames', '--db', db, '--run', run, '--from', 'stderr']);
    return say('warning', `${started}, and exited with ${exitCode} before it answered`, `See why: ${stderr}`);
  }
  if (entry.disabled) return say('ok', `${subject} is wrapped, and disabled`);
  const [launcher = ''] = tap.launcher;
  if (!isPath(launcher) && !findProgram(launcher, machine.env.PATH, process.cwd()))
    return say('warning', `${subject} has never recorded, and ${launcher} is not on the PATH`, rewrap);
  return say('warning', `${subject} has never recorded`, restart);
}

/** Whether the command of a tap still starts when this file is missing. */
function startsWithout(path: string, { launcher, reachesUrl }: FoundTap): boolean {
  if (reachesUrl) return false;
  const script = launcher.find((word) => TAP_LAUNCHER.test(word));
  return launcher.includes(LAUNCHER_OR_COMMAND) || (script !== undefined && script !== path);
}

/** What is wrong with a file as a whole, given the wrapped entries of all files. */
export function checkConfig(config: Config, allWrapped: WrappedEntry[], machine: Machine): Diagnosis[] {
  const wrapped = allWrapped.filter((found) => found.config === config);
  const { path } = config.file;
  const say = diagnoser('config', path);
  const namesOf = (entries: WrappedEntry[]): string[] => [...new Set(entries.map(({ entry }) => entry.name))];
  const taps = (verb: string, names: string[]): string => commandLine(['taps', verb, ...names, '--config', path]);
  const local = wrapped.filter(({ entry, tap }) => tap.isLocal && entry.fields.remote !== true);
  const diagnoses: Diagnosis[] = [];

  const withPaths = namesOf(local.filter(({ tap }) => [...tap.launcher, tap.options?.db ?? ''].some(isAbsolute)));
  const git = withPaths.length > 0 ? gitStateOf(path, machine) : undefined;
  if (git?.tracked) {
    const message = `${path} is tracked by git in ${git.repository}, and has this machine's paths in ${withPaths.join(', ')}`;
    diagnoses.push(say('warning', message, `Before you commit it: ${taps('unwrap', withPaths)}`));
  }

  const direct = namesOf(
    local.filter(
      ({ entry, tap, policy }) =>
        !policy && !tap.reachesUrl && lacksLauncher(tap, launcherWords(entry, config, machine)),
    ),
  );
  if (direct.length > 0 && !obstacleToEditing(config)) {
    const message = `${path} has no launcher before ${direct.join(', ')}, which will not start once Node or agent-taps is removed`;
    diagnoses.push(say('warning', message, taps('wrap', direct)));
  }

  for (const { entry } of wrapped) {
    const id = entry.protocol === 'acp' ? /^(.+) \(tapped\)$/.exec(entry.name)?.[1] : undefined;
    if (id === undefined || config.host.id !== 'zed') continue;
    const message = `${entry.name} in ${path} lacks the registry's id, so Zed may let it bill your API key in place of your subscription`;
    diagnoses.push(say('warning', message, `Name it "${id}", in place of the registry's entry.`));
  }
  return diagnoses;
}

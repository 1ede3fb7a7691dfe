import { TAP_LAUNCHER } from '../../model/tap-words.js';
import { findProgram, isPath } from '../../os/programs.js';
import type { Machine } from '../../shim/machine.js';
import { nameFromCommand } from '../../shim/names.js';
import { maskCommand } from '../../store/masking/command-lines.js';
import { commandLine, formatAge } from '../../text/text.js';
import type { Entry } from '../entries.js';
import type { Config } from '../find-configs.js';
import { type FoundTap, findTap } from '../find-tap.js';
import { reloadAdvice } from '../host-table.js';
import { isInRunnerCache, vanishedPaths } from '../installation.js';
import { LAUNCHER_OR_COMMAND } from '../launcher.js';
import { labelOf } from '../listing.js';
import type { Recorded } from './database.js';
import { type Finding, reporter } from './finding.js';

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
): Finding {
  const { file, host } = config;
  const report = reporter('entry', file.path);
  const subject = `${labelOf(entry)} in ${file.path}`;
  const taps = (verb: string): string => commandLine(['taps', verb, entry.name, '--config', file.path]);
  const rewrap = `${taps('unwrap')} && ${taps('wrap')}`;

  if (!tap.isLocal || entry.fields.remote === true)
    return report('ok', `${subject} has a tap that may run elsewhere, and is not checked`);
  const [gone] = vanishedPaths(tap.launcher);
  if (gone) {
    const effect = startsWithout(gone, tap) ? 'starts unrecorded' : 'cannot start';
    return report('error', `${subject} ${effect}: ${gone} has vanished`, taps('wrap'));
  }
  if (!tap.options || tap.command.length === 0)
    return report(
      'warning',
      `${subject} gives its tap an option that this version lacks, or no command`,
      `See ${tap.protocol}-tap --help.`,
    );
  const [program] = vanishedPaths(tap.command.slice(0, 1));
  if (program)
    return report(
      'error',
      `${subject} cannot start: its own program ${maskCommand([program])} has vanished`,
      'Correct the path after "--".',
    );
  if (tap.protocol !== entry.protocol)
    return report('error', `${subject} has ${tap.protocol}-tap, but speaks ${entry.protocol.toUpperCase()}`, rewrap);
  if (policy) return report('warning', `${subject} is wrapped, but ${policy}`, taps('unwrap'));
  if (tap.launcher.some(isInRunnerCache))
    return report('warning', `${subject} points into a cache that may be cleared`, taps('wrap'));
  if (findTap(tap.command)) return report('warning', `${subject} is tapped twice`, rewrap);
  if (!recorded) return report('ok', `${subject} is wrapped; whether it has recorded cannot be told`);

  const name = tap.options.name ?? nameFromCommand(maskCommand(tap.command));
  const [last] = recorded
    .filter((other) => other.name === name && other.protocol === tap.protocol)
    .sort((one, other) => other.at - one.at);
  if (last) {
    const started = `${subject} last started ${formatAge(last.at, Date.now())}`;
    if (!last.failure) return report('ok', started);
    const { exitCode, db, run } = last.failure;
    const stderr = commandLine(['taps', 'frames', '--db', db, '--run', run, '--from', 'stderr']);
    return report('warning', `${started}, and exited with ${exitCode} before it answered`, `See why: ${stderr}`);
  }
  if (entry.disabled) return report('ok', `${subject} is wrapped, and disabled`);
  const [launcher = ''] = tap.launcher;
  if (!isPath(launcher) && !findProgram(launcher, machine.env.PATH, process.cwd()))
    return report('warning', `${subject} has never recorded, and ${launcher} is not on the PATH`, rewrap);
  return report('warning', `${subject} has never recorded`, `${reloadAdvice(host)}, then use ${entry.name} once.`);
}

/** Whether the command of a tap still starts when this file is missing. */
function startsWithout(path: string, { launcher }: FoundTap): boolean {
  const script = launcher.find((word) => TAP_LAUNCHER.test(word));
  return launcher.includes(LAUNCHER_OR_COMMAND) || (script !== undefined && script !== path);
}

import { isAbsolute } from 'node:path';
import type { Machine } from '../../shim/machine.js';
import { commandLine } from '../../text/text.js';
import type { Config } from '../find-configs.js';
import { gitStateOf } from '../git-state.js';
import { lacksLauncher, launcherWords } from '../launcher.js';
import { obstacleToEditing } from '../obstacles.js';
import { type Finding, reporter } from './finding.js';
import type { WrappedEntry } from './wrapped-entry.js';

/** What is wrong with a file as a whole, given its wrapped entries. */
export function checkConfig(config: Config, wrapped: WrappedEntry[], machine: Machine): Finding[] {
  const { path } = config.file;
  const report = reporter('config', path);
  const namesOf = (entries: WrappedEntry[]): string[] => [...new Set(entries.map(({ entry }) => entry.name))];
  const taps = (verb: string, names: string[]): string => commandLine(['taps', verb, ...names, '--config', path]);
  const local = wrapped.filter(({ entry, tap }) => tap.isLocal && entry.fields.remote !== true);
  const findings: Finding[] = [];

  const withPaths = namesOf(local.filter(({ tap }) => [...tap.launcher, tap.options?.db ?? ''].some(isAbsolute)));
  const git = withPaths.length > 0 ? gitStateOf(path, machine) : undefined;
  if (git?.tracked) {
    const message = `${path} is tracked by git in ${git.repository}, and has this machine's paths in ${withPaths.join(', ')}`;
    findings.push(report('warning', message, `Before you commit it: ${taps('unwrap', withPaths)}`));
  }

  const direct = namesOf(
    local.filter(({ entry, tap, policy }) => !policy && lacksLauncher(tap, launcherWords(entry, config, machine))),
  );
  if (direct.length > 0 && !obstacleToEditing(config)) {
    const message = `${path} has no launcher before ${direct.join(', ')}, which will not start once Node or agent-taps is removed`;
    findings.push(report('warning', message, taps('wrap', direct)));
  }

  for (const { entry } of wrapped) {
    const id = entry.protocol === 'acp' ? /^(.+) \(tapped\)$/.exec(entry.name)?.[1] : undefined;
    if (id === undefined || config.host.id !== 'zed') continue;
    const message = `${entry.name} in ${path} lacks the registry's id, so Zed may let it bill your API key in place of your subscription`;
    findings.push(report('warning', message, `Name it "${id}", in place of the registry's entry.`));
  }
  return findings;
}

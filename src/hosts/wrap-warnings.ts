import type { Machine } from '../shim/machine.js';
import { getOrAdd } from '../text/lists.js';
import { labelOf } from './entries.js';
import { gitStateOf } from './git-state.js';
import { doubtAboutNode, lastingPath, launcherWords } from './installation.js';
import type { Plan } from './plan.js';

/** What someone should know before these plans of `wrap` are written. */
export function warningsOn(plans: Plan[], machine: Machine): string[] {
  const onFiles = plans.flatMap((plan) => [...onSharing(plan, machine), ...onNoLauncher(plan, machine)]);
  return [...new Set(onFiles), ...onEntries(plans)];
}

/** Each warning once, after the names of the entries that it is about. */
function onEntries(plans: Plan[]): string[] {
  const names = new Map<string, Set<string>>();
  for (const { entry, warnings } of plans.flatMap(({ outcomes }) => outcomes))
    for (const warning of warnings) getOrAdd(names, warning, () => new Set()).add(labelOf(entry));
  return [...names].map(([warning, labels]) => `${[...labels].join(', ')}: ${warning}`);
}

function onSharing({ config: { file, scope } }: Plan, machine: Machine): string[] {
  const advice = "and gets this machine's paths: unwrap before you commit it";
  if (scope === 'project') return [`${file.path} is a project's file, ${advice}`];
  const git = gitStateOf(file.path, machine);
  if (!git) return [];
  return [
    `${file.path} is ${git.tracked ? 'tracked by git in' : 'within the git repository'} ${git.repository}, ${advice}`,
  ];
}

function onNoLauncher({ config, outcomes }: Plan, machine: Machine): string[] {
  const direct = outcomes.filter(({ entry, changes }) => changes && launcherWords(entry, config, machine).length === 0);
  if (direct.length === 0) return [];
  const { host, file } = config;
  const names = direct.map(({ entry }) => entry.name).join(', ');
  const remote = host.startsRemotely ? `, nor in ${host.title}'s remote projects` : '';
  return [
    `${names} in ${file.path} will not start once this Node or agent-taps is removed${remote}: unwrap first`,
    doubtAboutNode(host, lastingPath(process.execPath)) ?? [],
  ].flat();
}

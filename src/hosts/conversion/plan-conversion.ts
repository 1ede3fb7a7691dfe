import type { Machine } from '../../shim/machine.js';
import type { Source } from '../config-file.js';
import { type Entry, entriesIn } from '../entries.js';
import type { Config } from '../find-configs.js';
import { HOSTS } from '../host-table.js';
import {
  LAUNCHER_OR_FAILURE,
  launcherWords,
  requireNoPlaceholder,
  type TapSettings,
  tapWords,
} from '../installation.js';
import { hostsThatStart, obstacleToEditing, obstacleToStartingTap, type PolicyCheck } from '../obstacles.js';
import { Refusal } from '../splice.js';
import { type Conversion, convert } from './convert.js';
import { isRegistryAgent, readRegistryAgent, registryConversion, tapOfRegistryAgent } from './registry-agent.js';
import { type Restoration, restorationOf, restore } from './restore.js';
import { readUrlEntry, urlOf } from './url-entry.js';

export interface PlannedConversion {
  entry: Entry;
  conversion: Conversion;
  /** Undoes the conversion that this one renews. */
  restoration?: Restoration;
  /** What the user gives up, or must do. They do not name the entry, so that several can share one. */
  warnings: string[];
}

const SIGN_IN_AGAIN =
  "you must sign in again, since the tap cannot use the host's tokens. It opens your browser at its first start; or run the entry's new command with --sign-in added";

/** Whether an entry has no command, and can be given one that means the same. */
export function needsConversion(entry: Entry): boolean {
  return isRegistryAgent(entry) || urlOf(entry) !== undefined;
}

/** Throws a `Refusal` with the reason. */
export function planConversion(
  entry: Entry,
  settings: TapSettings,
  { config, machine, policyAgainst }: { config: Config; machine: Machine; policyAgainst: PolicyCheck },
): PlannedConversion {
  const url = urlOf(entry);
  const obstacle =
    obstacleToStartingTap(entry, config, machine) ??
    (typeof url === 'string' ? policyAgainst(entry, url) : undefined) ??
    obstacleToEditing(config);
  if (obstacle) throw new Refusal(obstacle);
  return isRegistryAgent(entry)
    ? planAgent(entry, settings, config, machine)
    : planServer(entry, settings, config, machine);
}

function planAgent(entry: Entry, settings: TapSettings, config: Config, machine: Machine): PlannedConversion {
  const agent = readRegistryAgent(entry.name, config, machine);
  const tap = tapOfRegistryAgent(entry, config, settings, machine);
  requireNoPlaceholder(tap, []);
  const isPackage = agent.command[0] === 'npx';
  const update = isPackage ? 'taps wrap takes that' : 'to take it, unwrap the agent, start it once, and wrap it again';
  const warnings = [
    `it stays at version ${agent.version}, since Zed updates no custom agent. taps doctor reports a newer version in Zed's copy of the registry; ${update}`,
    isPackage
      ? "the npx on your PATH will fetch and start the agent, and not Zed's own Node"
      : "the agent will start from Zed's download on this machine, so not in remote projects",
  ];
  return { entry, conversion: registryConversion(entry, agent, tap), warnings };
}

function planServer(entry: Entry, settings: TapSettings, config: Config, machine: Machine): PlannedConversion {
  const starters = hostsThatStart(config, machine);
  const { flags, signIn, conversion } = readUrlEntry(
    entry,
    HOSTS.filter(({ id }) => starters.includes(id)),
  );
  const words = [...launcherWords(entry, config, machine, LAUNCHER_OR_FAILURE), ...tapWords('mcp', settings, flags)];
  requireNoPlaceholder(words, []);
  const planned = conversion(words);
  const warnings = ["the tap will connect in the host's place, so unwrap before you remove this Node or agent-taps"];
  if (signIn) warnings.push(signIn === 'configured' ? SIGN_IN_AGAIN : `if the server uses OAuth, ${SIGN_IN_AGAIN}`);
  if (planned.carried.some(({ variable }) => variable === 'TAPS_OAUTH_CLIENT_ID'))
    warnings.push(
      "the OAuth client must allow the tap's redirect address, and a secret that the host keeps elsewhere must be added as TAPS_OAUTH_CLIENT_SECRET",
    );
  return { entry, conversion: planned, warnings };
}

/** Refuses unless restoring the entry gives back the very same text. */
export function applyConversion(current: Source, { entry, conversion, restoration }: PlannedConversion): Source {
  const source = restoration ? restore(current, restoration) : current;
  const result = convert(source, conversion);
  const siblings = entriesIn(result.value, [[entry.protocol, ...entry.path.slice(0, -1)]]);
  const [undoing] = siblings.flatMap((other) => (other.name === entry.name && restorationOf(other)) || []);
  if (undoing && restore(result, undoing).text === source.text) return result;
  throw new Refusal('its layout could not be given back byte for byte');
}

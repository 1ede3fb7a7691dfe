import { isAbsolute } from 'node:path';
import { realPath } from '../../os/paths.js';
import type { Machine } from '../../shim/machine.js';
import { PLACEHOLDER } from '../../shim/policy-table.js';
import type { Recorded } from '../../store/inspect.js';
import { locateDatabase } from '../../store/location.js';
import { asString } from '../../text/json.js';
import { getOrAdd } from '../../text/lists.js';
import { variablesOf } from '../entries.js';
import { findConfigs, type Search } from '../find-configs.js';
import { findTap, serverBehindTap } from '../find-tap.js';
import { policyCheckFor } from '../obstacles.js';
import { checkConfig, checkWrappedEntry, type WrappedEntry } from './configs.js';
import { checkDatabase, type DatabaseState } from './database.js';
import { type Diagnosis, diagnoser } from './diagnosis.js';
import { checkAddon, checkInstallation, checkNode } from './runtime.js';

/** Changes nothing, and starts none of the configs' commands. */
export function diagnose(machine: Machine, search: Search, db: string | undefined): Diagnosis[] {
  const addon = checkAddon();
  const databases = new Map<string, DatabaseState>();
  const stateOf = (path: string): DatabaseState =>
    getOrAdd(databases, realPath(path), () => checkDatabase(path, addon.level === 'ok'));
  stateOf(locateDatabase(db));

  const { configs, unreadable } = findConfigs(machine, search);
  const wrapped = configs.flatMap((config) => {
    const policyAgainst = policyCheckFor(config, machine);
    return config.entries.flatMap((entry): WrappedEntry[] => {
      const { words = [] } = entry;
      const tap = findTap(words);
      return tap ? [{ config, entry, tap, policy: policyAgainst(entry, serverBehindTap(entry, tap)) }] : [];
    });
  });
  const own = wrapped.map((found) => {
    const path = databaseOf(found);
    return path === undefined ? undefined : stateOf(path).recorded;
  });
  // A server's tap that names no database joins that of the agent above it.
  const anywhere = [...databases.values()].flatMap(({ recorded }): Recorded[] => recorded ?? []);
  const entries = wrapped.map((found, index) =>
    checkWrappedEntry(found, own[index] && (namedDatabase(found) ? own[index] : anywhere), machine),
  );

  const all = configs.flatMap((config) => config.entries).length;
  const count = `${wrapped.length} of the ${all} entries found ${wrapped.length === 1 ? 'is' : 'are'} wrapped`;
  return [
    checkNode(),
    addon,
    checkInstallation(),
    ...[...databases.values()].flatMap(({ diagnoses }) => diagnoses),
    ...unreadable.map(({ path, problem }) => diagnoser('config', path)('error', problem, 'Correct the file.')),
    ...configs.flatMap((config) => checkConfig(config, wrapped, machine)),
    diagnoser('config')('ok', all > wrapped.length ? `${count}; taps wrap lists them all` : count),
    ...entries,
  ];
}

function namedDatabase({ entry, tap }: WrappedEntry): string | undefined {
  return tap.options?.db ?? asString(variablesOf(entry).TAPS_DB);
}

/**
 * The database that an entry records to, unless that depends on the host's working folder or placeholders. A host does
 * not see our own `TAPS_DB`.
 */
function databaseOf(found: WrappedEntry): string | undefined {
  const path = namedDatabase(found) ?? '~/.agent-taps/recordings.db';
  return (isAbsolute(path) || /^~[/\\]/.test(path)) && !PLACEHOLDER.test(path) ? locateDatabase(path) : undefined;
}

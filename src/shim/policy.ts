import { existsSync, readFileSync } from 'node:fs';
import { foldersUpFrom } from '../os/paths.js';
import { asObject } from '../text/json-shapes.js';
import type { Machine } from './machine.js';
import { nameFromCommand } from './names.js';
import { POLICIES, type Policy, type Server } from './policy-table.js';

/** Who starts a server, and where. */
export interface Starters {
  /** The ids of the hosts that may start the server. */
  hosts: string[];
  folders: string[];
}

/** Throws if the file does not parse. */
type ReadRules = (path: string) => unknown;

/** A tap loads no parser, so any other format counts as unreadable there. */
const readJson: ReadRules = (path) => JSON.parse(new TextDecoder().decode(readFileSync(path)));

/** The hosts with a policy that an agent may be, by the words of its command line and the names that it goes by. */
export function hostsOfAgent(words: string[]): string[] {
  const names = words.flatMap((word) => word.split(/[\s"';]+/)).map((word) => nameFromCommand([word]));
  return Object.entries(POLICIES).flatMap(([host, { agent }]) => (names.some((name) => agent?.test(name)) ? host : []));
}

/** Why a host's policy forbids a tap before this server, if one does. */
export function policyAgainst(
  server: Server,
  { hosts, folders }: Starters,
  machine: Machine,
  readRules = readJson,
): string | undefined {
  const allFolders = [...new Set(folders.flatMap(foldersUpFrom))];
  for (const policy of hosts.flatMap((host) => POLICIES[host] ?? [])) {
    const inFiles = policy.files(machine, allFolders).map((file) => ruleIn(file, policy, server, readRules));
    const reason = policy.builtIn?.(server, machine) ?? inFiles.find(Boolean);
    if (reason) return reason;
  }
  return undefined;
}

function ruleIn(file: string, { key, applies }: Policy, server: Server, readRules: ReadRules): string | undefined {
  const subject = typeof server === 'string' ? 'URL' : 'command';
  try {
    if (!existsSync(file) || !fileMentions(file, key)) return undefined;
    if (!applies(asObject(readRules(file)), server)) return undefined;
    return `the policy in ${file} matches servers by their ${subject}, which a tap would change`;
  } catch {
    return `${file} may hold a policy on servers' ${subject}s, and cannot be read`;
  }
}

/** Searches a file that may not parse for a word in ASCII. Without the zero bytes, that works for UTF-16 too. */
export function fileMentions(file: string, word: RegExp): boolean {
  return word.test(readFileSync(file, 'latin1').replaceAll('\0', ''));
}

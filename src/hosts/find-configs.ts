import { existsSync, statSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import { foldersUpFrom, realPath } from '../os/paths.js';
import type { Machine } from '../shim/machine.js';
import { fileMentions } from '../shim/policy.js';
import { attempt, TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import { type ConfigFile, readConfigFile } from './config-file.js';
import { type Entry, entriesIn } from './entries.js';
import { HOSTS, type Host, type Section, UNKNOWN_HOST } from './host-table.js';

/** `given`: named with `--config`, and in no place that a host is known to read. */
export type Scope = 'user' | 'project' | 'system' | 'given';

interface Place {
  path: string;
  host: Host;
  scope: Scope;
}

export interface Config {
  file: ConfigFile;
  host: Host;
  scope: Scope;
  /** Every known place that leads to this file. Several hosts' files may be links to one. */
  places: Place[];
  entries: Entry[];
}

export interface UnreadableConfig extends Place {
  problem: string;
}

export interface Survey {
  configs: Config[];
  unreadable: UnreadableConfig[];
}

export interface Search {
  /** Read these, and look for no others. */
  files?: string[];
  /** Look only for this host's files; with `files`, whose they are. */
  host?: string;
}

const ALL_SECTIONS = [...new Map(HOSTS.flatMap(({ sections }) => sections.map((at) => [String(at), at]))).values()];

/** A file that was named must be readable. One that was merely found is reported. */
export function findConfigs(machine: Machine, { files, host }: Search): Survey {
  const chosen = HOSTS.find(({ id }) => id === host);
  const known = knownPlaces(machine);
  const placesOf = (path: string): Place[] => known.filter((place) => realPath(place.path) === realPath(path));
  if (files) {
    const given = onceEach(files.map((file) => placeOf(resolve(machine.cwd, file), known)));
    const configs = given.map((place) => readGiven({ ...place, host: chosen ?? place.host }, placesOf(place.path)));
    return { configs, unreadable: [] };
  }
  const survey: Survey = { configs: [], unreadable: [] };
  for (const place of onceEach(known.filter((other) => !chosen || other.host === chosen))) {
    try {
      const file = readConfigFile(place.path);
      const entries = entriesOf(file, place.host.sections);
      survey.configs.push({ ...place, file, places: placesOf(place.path), entries });
    } catch (error) {
      if (!(error instanceof TapsError)) throw error;
      survey.unreadable.push({ ...place, problem: error.message });
    }
  }
  return survey;
}

/** Searches the bare text of a config that does not parse. One that cannot even be opened is no file that `wrap` wrote to. */
export function mayHoldTap({ path }: UnreadableConfig): boolean {
  return attempt(() => statSync(path).isFile() && fileMentions(path, /(?:acp|mcp)-tap/)) ?? false;
}

function knownPlaces(machine: Machine): Place[] {
  const [inRepository, above] = [projectFolders(machine.cwd), foldersUpFrom(machine.cwd)];
  const placesOf = (scope: Scope, paths: (host: Host) => (string | undefined)[] | undefined): Place[] =>
    HOSTS.flatMap((host) =>
      (paths(host) ?? []).flatMap((path) => (path ? { path: resolve(machine.cwd, path), host, scope } : [])),
    );
  // The user's come first: in the home folder, a project's file is the user's.
  const places = [
    ...placesOf('user', (host) => host.userFiles(machine)),
    ...placesOf('project', ({ projectFiles, readsAboveRepository }) =>
      projectFiles?.flatMap((file) => (readsAboveRepository ? above : inRepository).map((at) => join(at, file))),
    ),
    ...placesOf('system', (host) => host.systemFiles?.(machine)),
  ];
  return places.filter(({ path }) => existsSync(path));
}

/** The working folder and, within a git repository, those above it up to its root. */
function projectFolders(cwd: string): string[] {
  const folders = foldersUpFrom(cwd);
  const root = folders.findIndex((folder) => existsSync(join(folder, '.git')));
  return folders.slice(0, Math.max(0, root) + 1);
}

function onceEach(places: Place[]): Place[] {
  const real = places.map(({ path }) => realPath(path));
  return places.filter((_place, index) => real.indexOf(real[index] ?? '') === index);
}

function placeOf(path: string, known: Place[]): Place {
  const place = known.find((candidate) => realPath(candidate.path) === realPath(path));
  if (place) return { ...place, path, scope: place.scope === 'system' ? 'given' : place.scope };
  const host = HOSTS.find(({ projectFiles }) => projectFiles?.some((file) => path.endsWith(join(sep, file))));
  return host ? { path, host, scope: 'project' } : { path, host: UNKNOWN_HOST, scope: 'given' };
}

function readGiven({ path, host, scope }: Place, places: Place[]): Config {
  const file = readConfigFile(path);
  const entries = entriesOf(file, ALL_SECTIONS);
  if (host !== UNKNOWN_HOST) return { file, host, scope, places, entries };
  const used = ALL_SECTIONS.filter((section) => entriesIn(file.value, [section]).length > 0).map(String);
  const fitting = HOSTS.filter(({ sections }) => used.every((section) => sections.map(String).includes(section)));
  return { file, host: (fitting.length === 1 && fitting[0]) || host, scope, places, entries };
}

/** The `.mcp.json` of a plugin may have its entries at the top. */
function entriesOf({ path, value }: ConfigFile, sections: Section[]): Entry[] {
  const entries = entriesIn(value, sections);
  if (entries.length > 0 || basename(path) !== '.mcp.json') return entries;
  return entriesIn(value, [['mcp']]).filter(({ fields }) => 'command' in fields || 'url' in fields);
}

/** Each config with its entries of these names, or with all of them if no name is given. */
export function chooseEntries({ configs }: Survey, names: string[]): [Config, Entry[]][] {
  const known = [...new Set(configs.flatMap(({ entries }) => entries.map(({ name }) => name)))];
  const missing = names.find((name) => !known.includes(name));
  if (missing !== undefined) {
    const found = known.length > 0 ? `Found: ${excerpt(known.join(', '), 400)}` : 'No entry was found at all.';
    throw new TapsError('USAGE', `There is no entry named "${excerpt(missing)}". ${found}`);
  }
  return configs.flatMap((config): [Config, Entry[]][] => {
    const entries = config.entries.filter(({ name }) => names.length === 0 || names.includes(name));
    return entries.length > 0 ? [[config, entries]] : [];
  });
}

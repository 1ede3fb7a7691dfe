import { useState } from 'preact/hooks';
import { attempt } from '../../text/errors.js';
import { CHOICES, type Choice, type Filter, VIEWS, type View } from '../api.js';
import { RUN_CHOICES, type RunsFilter } from '../database-api.js';

/** Where the reader is. All of it is in the fragment of the address, so that any state can be linked to. */
export interface Place extends Filter, RunsFilter {
  /** The page that is shown in place of a run, which can only be `overview`. */
  page?: string;
  run?: string;
  /** The run to set beside the first. */
  compare?: string;
  view: View;
  select?: string;
}

const RUNS_KEYS = [...RUN_CHOICES, 'find', 'idle'] as const;
const KEYS = ['page', 'run', 'compare', 'view', 'session', ...CHOICES, 'grep', ...RUNS_KEYS, 'select'] as const;

/** In `select`, this value stands for the first problem of the list, until that is known. */
export const FIRST_PROBLEM = 'problem';

export const CHOICES_OF: Record<View, Choice[]> = {
  timeline: [],
  conversation: [],
  calls: ['tool', 'server', 'status', 'verdict'],
  changes: [],
  findings: [],
  frames: ['connection', 'from', 'method'],
  stderr: ['connection'],
};

export const NO_FILTER: Filter = Object.fromEntries([...CHOICES, 'grep', 'session'].map((key) => [key, undefined]));

/** Browsers ignore a page that rewrites its address more often, as a held key would. */
const REWRITE_MS = 350;

/** The address lags behind the place, and a reload asks for the address of the moment when it began. */
const LAST_PLACE = `last place of ${location.pathname}`;

let current: Place;
let redraw = (_place: Place): void => {};
let rewrite: ReturnType<typeof setTimeout> | undefined;

const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
const lastPlace = navigation?.type === 'reload' && attempt(() => sessionStorage.getItem(LAST_PLACE));
if (lastPlace) history.replaceState(null, '', lastPlace);
/** A followed link changes the address a moment before its event comes, and must not be undone in between. */
let knownAddress = location.hash;
arriveAt(knownAddress);

function arriveAt(hash: string): void {
  current = placeIn(hash);
  attempt(() => sessionStorage.setItem(LAST_PLACE, hash));
  redraw(current);
}

function placeIn(hash: string): Place {
  const params = new URLSearchParams(hash.slice(1));
  const place = Object.fromEntries(KEYS.map((key) => [key, params.get(key) || undefined]));
  return { ...place, view: VIEWS.find((view) => view === place.view) ?? 'timeline' };
}

export function currentPlace(): Place {
  return current;
}

/** The link to here with some changes. */
export function linkTo(changes: Partial<Place>): string {
  const place = { ...current, ...changes };
  return `#${new URLSearchParams(KEYS.flatMap((key) => (place[key] ? [[key, place[key]]] : [])))}`;
}

/** A run opens on what it was found by. */
export function linkToRun(run: string, session?: string): string {
  const { 'with-tool': tool, 'with-status': status, 'with-finding': finding, view } = current;
  const found: Partial<Place> =
    tool || status
      ? { view: 'calls', tool, status }
      : finding
        ? { view: 'findings', grep: finding === 'any' ? undefined : finding }
        : { view };
  return linkTo({ ...NO_FILTER, ...found, page: undefined, compare: undefined, run, session, select: FIRST_PROBLEM });
}

/** Small steps, such as a key press, replace the last entry of the history instead of adding one. */
export function go(changes: Partial<Place>, how: 'push' | 'replace' = 'push'): void {
  if (how === 'push') {
    if (rewrite) rewriteAddress();
    history.pushState(null, '', linkTo(changes));
    knownAddress = location.hash;
  } else {
    rewrite ??= setTimeout(rewriteAddress, REWRITE_MS);
  }
  arriveAt(linkTo(changes));
}

function rewriteAddress(): void {
  clearTimeout(rewrite);
  rewrite = undefined;
  if (location.hash !== knownAddress) return;
  history.replaceState(null, '', linkTo({}));
  knownAddress = location.hash;
}

/** Only the one component at the top of the page calls this. */
export function usePlace(): Place {
  const [place, setPlace] = useState(current);
  redraw = setPlace;
  return place;
}

addEventListener('hashchange', () => {
  knownAddress = location.hash;
  arriveAt(knownAddress);
});

/** The part of the filter that the current view uses. */
export function filterOf(place: Place): Filter {
  return pick(place, [...CHOICES_OF[place.view], 'grep', 'session']);
}

export function runsFilterOf(place: Place): RunsFilter {
  return pick(place, RUNS_KEYS);
}

function pick(place: Place, keys: readonly (keyof Place)[]): Record<string, string> {
  return Object.fromEntries(keys.flatMap((key) => (place[key] ? [[key, place[key]]] : [])));
}

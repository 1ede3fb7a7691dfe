import { useState } from 'preact/hooks';
import { CHOICES, type Choice, type Filter, VIEWS, type View } from '../api.js';

/** Where the reader is. All of it is in the fragment of the address, so that any state can be linked to. */
export interface Place extends Filter {
  run?: string;
  view: View;
  select?: string;
}

const KEYS = ['run', 'view', 'session', ...CHOICES, 'grep', 'select'] as const;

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

let current = placeIn(location.hash);
let redraw = (_place: Place): void => {};
let rewrite: ReturnType<typeof setTimeout> | undefined;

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

export function linkToRun(run: string, session?: string): string {
  return linkTo({ ...NO_FILTER, run, session, select: undefined });
}

/** Small steps, such as a key press, replace the last entry of the history instead of adding one. */
export function go(changes: Partial<Place>, how: 'push' | 'replace' = 'push'): void {
  if (how === 'push') {
    if (rewrite) rewriteAddress();
    history.pushState(null, '', linkTo(changes));
  } else rewrite ??= setTimeout(rewriteAddress, REWRITE_MS);
  current = placeIn(linkTo(changes));
  redraw(current);
}

function rewriteAddress(): void {
  clearTimeout(rewrite);
  rewrite = undefined;
  history.replaceState(null, '', linkTo({}));
}

/** For the one component at the top of the page. */
export function usePlace(): Place {
  const [place, setPlace] = useState(current);
  redraw = setPlace;
  return place;
}

addEventListener('hashchange', () => {
  current = placeIn(location.hash);
  redraw(current);
});

/** The part of the filter that the current view uses. */
export function filterOf(place: Place): Filter {
  const keys = [...CHOICES_OF[place.view], 'grep' as const, ...(place.view === 'stderr' ? [] : ['session' as const])];
  return Object.fromEntries(keys.flatMap((key) => (place[key] ? [[key, place[key]]] : [])));
}

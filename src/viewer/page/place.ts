import { useEffect, useState } from 'preact/hooks';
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
  findings: [],
  frames: ['connection', 'from', 'method'],
  stderr: ['connection'],
};

export const NO_FILTER: Filter = Object.fromEntries([...CHOICES, 'grep', 'session'].map((key) => [key, undefined]));

function currentPlace(): Place {
  const params = new URLSearchParams(location.hash.slice(1));
  const place = Object.fromEntries(KEYS.map((key) => [key, params.get(key) || undefined]));
  return { ...place, view: VIEWS.find((view) => view === place.view) ?? 'timeline' };
}

/** The link to here with some changes. */
export function linkTo(changes: Partial<Place>): string {
  const place = { ...currentPlace(), ...changes };
  return `#${new URLSearchParams(KEYS.flatMap((key) => (place[key] ? [[key, place[key]]] : [])))}`;
}

export function linkToRun(run: string): string {
  return linkTo({ ...NO_FILTER, run, select: undefined });
}

/** Small steps, such as a key press, replace the last entry of the history instead of adding one. */
export function go(changes: Partial<Place>, how: 'push' | 'replace' = 'push'): void {
  history[how === 'push' ? 'pushState' : 'replaceState'](null, '', linkTo(changes));
  dispatchEvent(new Event('hashchange'));
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const update = (): void => setPlace(currentPlace());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return place;
}

/** The part of the filter that the current view uses. */
export function filterOf(place: Place): Filter {
  const keys = [...CHOICES_OF[place.view], 'session', 'grep'] as const;
  return Object.fromEntries(keys.flatMap((key) => (place[key] ? [[key, place[key]]] : [])));
}

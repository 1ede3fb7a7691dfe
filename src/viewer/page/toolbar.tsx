import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { endOfId, excerpt } from '../../text/text.js';
import { type Choice, type Overview, VIEWS } from '../api.js';
import { useKeys } from './controls.js';
import { capitalised, formatCount } from './marks.js';
import { CHOICES_OF, go, linkTo, type Place } from './place.js';

type Props = { overview: Overview; place: Place };

/** A key handler that gives the focus back to the list. */
const leaveOn =
  (...keys: string[]) =>
  ({ key }: KeyboardEvent): void => {
    if (keys.includes(key)) document.getElementById('rows')?.focus();
  };

/** The views, and the filters of the current one. */
export function Toolbar({ overview, place }: Props): JSX.Element {
  const search = useRef<HTMLInputElement>(null);
  useKeys({
    ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, () => go({ view })])),
    '/': () => search.current?.select(),
  });
  const counts: Partial<Record<string, number>> = overview.counts;

  return (
    <div class="toolbar">
      <nav class="tabs" aria-label="Views">
        {VIEWS.map((view) => (
          <a key={view} href={linkTo({ view })} aria-current={view === place.view}>
            {capitalised(view)}
            {!!counts[view] && <small>{formatCount(counts[view])}</small>}
          </a>
        ))}
      </nav>
      <search>
        {place.session && (
          <button type="button" class="chosen" title="Show all sessions" onClick={() => go({ session: undefined })}>
            Session {endOfId(place.session)} ✕
          </button>
        )}
        {CHOICES_OF[place.view].map((choice) => (
          <Picker key={choice} choice={choice} overview={overview} place={place} />
        ))}
        <input
          ref={search}
          type="search"
          placeholder="Search  /"
          aria-label="Search"
          value={place.grep ?? ''}
          onInput={(event) => go({ grep: event.currentTarget.value }, 'replace')}
          onKeyDown={leaveOn('Enter', 'Escape', 'ArrowDown')}
        />
      </search>
    </div>
  );
}

function Picker({ choice, overview, place }: Props & { choice: Choice }): JSX.Element {
  const [options, value] = [overview.choices[choice], place[choice]];
  const isKnown = value === undefined || options.some(([option]) => option === value);
  return (
    <select
      aria-label={capitalised(choice)}
      class={value ? 'chosen' : undefined}
      value={value ?? ''}
      onKeyDown={leaveOn('Escape')}
      onChange={(event) => go({ [choice]: event.currentTarget.value })}
    >
      <option value="">{capitalised(choice)}</option>
      {(isKnown ? options : [...options, [value, value]]).map(([option, label = '']) => (
        <option key={option} value={option}>
          {excerpt(label, 60)}
        </option>
      ))}
    </select>
  );
}

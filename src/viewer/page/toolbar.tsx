import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { endOfId } from '../../text/text.js';
import { type Overview, VIEWS } from '../api.js';
import { leaveOn, Picker, useKeys } from './controls.js';
import { capitalised, formatCount } from './marks.js';
import { CHOICES_OF, go, linkTo, type Place } from './place.js';

type Props = { overview: Overview; place: Place };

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
          <Picker key={choice} choice={choice} label={capitalised(choice)} options={overview.choices[choice]} />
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

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { RUN_CHOICES, type RunChoice } from '../database-api.js';
import { Picker } from './controls.js';
import { currentPlace, go } from './place.js';
import { useAnswer } from './source.js';

const LABELS: Record<RunChoice, string> = {
  'with-status': 'Call status',
  'with-finding': 'Finding',
  'with-tool': 'Tool called',
  agent: 'Agent',
  folder: 'Folder',
  when: 'Time',
};

const NONE_CHOSEN = Object.fromEntries(RUN_CHOICES.map((choice) => [choice, undefined]));

/** The search and the filters of the list of runs. Their values are fetched only while they are shown. */
export function RunFilters(): JSX.Element {
  const place = currentPlace();
  const [isWanted, setWanted] = useState(false);
  const isChosen = RUN_CHOICES.some((choice) => place[choice]);
  const isOpen = isWanted || isChosen;
  const { answer: choices } = useAnswer('runChoices', isOpen ? {} : undefined);
  const toggle = (): void => {
    setWanted(!isOpen);
    if (isChosen) go(NONE_CHOSEN);
  };
  return (
    <div class="run-filters">
      <div>
        <input
          type="search"
          placeholder="Find a run or session"
          aria-label="Find a run or session"
          value={place.find ?? ''}
          onInput={(event) => go({ find: event.currentTarget.value }, 'replace')}
        />
        <button type="button" class="quiet" aria-expanded={isOpen} onClick={toggle}>
          {isChosen ? 'Clear' : 'Filter'}
        </button>
      </div>
      {isOpen &&
        RUN_CHOICES.map((choice) => (
          <Picker key={choice} choice={choice} label={LABELS[choice]} options={choices?.[choice] ?? []} />
        ))}
    </div>
  );
}

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { post } from '../../os/web/page/http.js';
import { visible } from '../../os/web/page/text.js';
import { messageOf } from '../../text/errors.js';
import { indentJson } from '../../text/indent-json.js';
import { plural } from '../../text/text.js';
import type { Excerpt, Part } from '../state.js';

interface Props {
  row: number;
  part: Part;
  excerpt: Excerpt;
  connected: boolean;
}

/** One text of an opened row. The middle of a long one is fetched when it is asked for. */
export function RowPart({ row, part, excerpt: { start, omitted, end }, connected }: Props): JSX.Element {
  const [whole, setWhole] = useState<string>();
  const [problem, setProblem] = useState('');
  const text = whole ?? start;
  const look = part === 'text' ? 'text' : undefined;
  const isJson = part !== 'text' && /^\s*[[{]/.test(text);
  const showAll = (): Promise<void> =>
    post<string>('whole', { row, part }).then(setWhole, (error) => setProblem(messageOf(error)));
  return (
    <>
      <pre class={look}>{visible(isJson ? indentJson(text, Number.POSITIVE_INFINITY) : text)}</pre>
      {omitted > 0 && whole === undefined && (
        <>
          <p class="line omission">
            {plural(omitted, 'character')} left out.
            <button type="button" disabled={!connected} onClick={showAll}>
              Show all
            </button>
            <span class="bad">{problem}</span>
          </p>
          <pre class={look}>{visible(end)}</pre>
        </>
      )}
    </>
  );
}

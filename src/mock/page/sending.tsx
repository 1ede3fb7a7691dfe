import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { post } from '../../os/web/page/http.js';
import { visible } from '../../os/web/page/text.js';
import { messageOf } from '../../text/errors.js';
import type { Fields } from '../state.js';

interface Sending {
  send(route: string, body?: unknown): Promise<void>;
  /** Why the latest request was refused, to be shown beside the control that sent it. */
  problem: JSX.Element | null;
  setProblem(text: string | null): void;
}

export function useSending(): Sending {
  const [text, setProblem] = useState<string | null>(null);
  return {
    send: (route, body) =>
      post(route, body).then(
        () => setProblem(null),
        (error) => setProblem(messageOf(error)),
      ),
    problem:
      text === null ? null : (
        <p class="problem bad" role="alert">
          {visible(text)}
        </p>
      ),
    setProblem,
  };
}

/** A submit handler that gets the texts of the form. */
export function onFields(handle: (fields: Fields) => void): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    const entries = [...new FormData(event.currentTarget as HTMLFormElement)];
    handle(Object.fromEntries(entries.map(([name, value]) => [name, String(value)])));
  };
}

/**
 * Ignores the second click of a double click, on a button that by then would act on another thing, such as the next
 * turn.
 */
export function onlyFirstClick(handle: () => void = () => {}): (event: MouseEvent) => void {
  return (event) => (event.detail > 1 ? event.preventDefault() : handle());
}

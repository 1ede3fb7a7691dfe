import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../text/errors.js';
import { post } from '../../viewer/page/http.js';
import { visible } from '../../viewer/page/text.js';
import type { Fields } from '../state.js';

interface Sending {
  /** Resolves with whether the mock agent took it. */
  send(route: string, body?: unknown): Promise<boolean>;
  /** Why the latest was refused, to be shown beside the control that sent it. */
  problem: JSX.Element | null;
  setProblem(text: string | null): void;
}

export function useSending(): Sending {
  const [text, setProblem] = useState<string | null>(null);
  return {
    async send(route, body) {
      try {
        await post(route, body);
        setProblem(null);
        return true;
      } catch (error) {
        setProblem(messageOf(error));
        return false;
      }
    },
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

import { createContext } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../text/errors.js';
import type { Answer, Query, Questions } from '../api.js';

/** Where the page gets its answers. */
export interface Source {
  ask<Name extends keyof Questions>(name: Name, query: Query<Name>): Promise<Answer<Name>>;
  watch(onChange: () => void, onConnected: (connected: boolean) => void): void;
}

/** `version` grows whenever an answer may have changed. */
export const SourceContext = createContext(undefined as unknown as { source: Source; version: number });

/** The path of the database. Null in the offline file. */
export const DatabaseContext = createContext<string | null>(null);

interface Asked<Name extends keyof Questions> {
  answer?: Answer<Name>;
  /** The query that `answer` is for. It lags behind while the next is on its way. */
  query?: Query<Name>;
  error?: string;
}

/**
 * The latest answer to a question, asked again when the query or the recording changes, and for as long as `unfinished`
 * says so. One request is under way at a time, so fast scrolling or typing skips the queries in between.
 */
export function useAnswer<Name extends keyof Questions>(
  name: Name,
  query: Query<Name> | undefined,
  unfinished?: (answer: Answer<Name>) => boolean,
): Asked<Name> {
  const { source, version } = useContext(SourceContext);
  const [asked, setAsked] = useState<Asked<Name>>({});
  const state = useRef({ next: query, busy: false, gone: false }).current;

  async function askAll(): Promise<void> {
    state.busy = true;
    for (let current = state.next; current && !state.gone; current = state.next) {
      state.next = undefined;
      try {
        const answer = await source.ask(name, current);
        setAsked({ answer, query: current });
        if (unfinished?.(answer)) state.next ??= current;
      } catch (error) {
        setAsked((before) => ({ ...before, error: messageOf(error) }));
      }
    }
    state.busy = false;
  }

  useEffect(() => {
    state.next = query;
    if (!state.busy) void askAll();
  }, [JSON.stringify(query), version]);
  useEffect(
    () => () => {
      state.gone = true;
    },
    [],
  );
  return query ? asked : {};
}

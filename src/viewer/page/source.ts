import { createContext } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { listen, post } from '../../os/web/page/http.js';
import type { Frame, Observation } from '../../protocol/frame.js';
import { messageOf } from '../../text/errors.js';
import type { Answer, Query, Questions } from '../api.js';
import { listedRun } from '../run/sessions.js';
import type { CheckedRun } from '../run/snapshot.js';
import { questionsAbout, ViewedRun } from '../run/viewed-run.js';

interface Source {
  ask<Name extends keyof Questions>(name: Name, query: Query<Name>): Promise<Answer<Name>>;
  watch(onChange: () => void, onConnected: (connected: boolean) => void): void;
}

/** Where the page gets its answers: from the exported file that it is part of, or else from its server. */
const source: Source = offlineSource() ?? { ask: post, watch: watchServer };

/** This number grows whenever an answer may have changed. */
let version = 0;

/** A browser has only six connections to a server, so a tab that is hidden gives its own up. */
function watchServer(onChange: () => void, onConnected: (connected: boolean) => void): void {
  let stop: (() => void) | undefined;
  const update = (): void => {
    stop?.();
    stop = document.hidden ? undefined : listen(onChange, onConnected);
  };
  document.addEventListener('visibilitychange', update);
  update();
}

/** Has the component at the top of the page drawn anew with each change. Returns false while the server is gone. */
export function useSource(): boolean {
  const [, redraw] = useState(version);
  const [connected, setConnected] = useState(true);
  useEffect(() => source.watch(() => redraw(++version), setConnected), []);
  return connected;
}

let steps: Promise<unknown> = Promise.resolve();

/** Asks what a key press asks. Each waits for the one before, so that quick presses start from where that one led. */
export function step<Name extends keyof Questions>(
  name: Name,
  queryOf: () => Query<Name>,
  onAnswer: (answer: Answer<Name>) => void,
): void {
  // The page shows by itself when the server is gone or the run cannot be read.
  steps = steps.then(() => source.ask(name, queryOf())).then(onAnswer, () => {});
}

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

const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

/** Answers from the run that an exported file holds. Undefined in a page that a server sent. */
function offlineSource(): Source | undefined {
  const head = document.querySelector('script[data-run]');
  if (!head) return undefined;
  const { summary, asOf, checked } = JSON.parse(head.textContent) as CheckedRun;
  const frames: Frame[] = [];
  // Nothing is added to a file, whatever its run was doing when it was written.
  const ended = { ...summary, live: false };
  const viewed = new ViewedRun(ended, (numbers) => numbers.flatMap((number) => frames[number - 1] ?? []));
  const { name } = summary;
  const refuse = (): never => {
    throw new Error('This file holds only one run.');
  };
  const questions: Questions = {
    ...questionsAbout((run) => (run === name ? viewed : undefined)),
    runs: () => {
      const runs = [listedRun(ended, viewed.overview().sessions, null)];
      return { db: null, newest: name, total: 1, idle: 0, unread: 0, runs };
    },
    neighbour: () => null,
    runOfSession: () => name,
    runChoices: refuse,
    figures: refuse,
    comparison: refuse,
  };

  async function load(onChange: () => void): Promise<void> {
    const blocks = [...document.querySelectorAll('script[data-frames]')];
    for (const [index, block] of blocks.entries()) {
      if (index > 0 && index % 8 === 0) {
        viewed.read = index / blocks.length;
        onChange();
        await pause();
      }
      for (const frame of JSON.parse(block.textContent) as Frame[]) {
        frames.push(frame);
        viewed.add(frame);
      }
      block.remove();
    }
    const observations = document.querySelector('script[data-observations]')?.textContent ?? '[]';
    for (const observation of JSON.parse(observations) as Observation[]) viewed.observe(observation);
    viewed.settle(() => checked, asOf);
    onChange();
  }

  return {
    async ask(name, query) {
      // A search asks again and again, and the page must be drawn in between.
      await pause();
      return questions[name](query as never) as never;
    },
    watch: (onChange) => void load(onChange),
  };
}

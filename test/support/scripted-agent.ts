import { readFileSync } from 'node:fs';
import { runAgent } from 'agent-taps';
import { fixture, NODE, until } from './processes.js';

export const SCRIPTED = fixture('scripted-agent.mjs');

/** A prompt for the scripted agent. */
export const steps = (...list) => JSON.stringify(list);

export const runScripted = (prompt, { flags = [], ...options } = {}) =>
  runAgent({ command: NODE, args: [SCRIPTED, ...flags], prompt, ...options });

/** The error of a run that must fail. */
export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('The run did not fail')),
    (error) => error,
  );

/** The pids that the step `daemon` writes. */
export const pidsIn = (file) => until(() => JSON.parse(readFileSync(file, 'utf8')));

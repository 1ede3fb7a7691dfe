import { Readable } from 'node:stream';
import { type Access, type PageServer, servePage } from '../os/web/page-server.js';
import { TapsError } from '../text/errors.js';
import { asObject, asString, type JsonObject } from '../text/json.js';
import type { MockAgent } from './agent.js';
import { ACTIONS } from './forms.js';
import { loadLog } from './log.js';
import { type Fields, STOP_REASONS } from './state.js';

/** Serves the page that steers a mock agent. */
export function serveMockPage(agent: MockAgent, access?: Access): Promise<PageServer> {
  const route =
    (handle: (body: JsonObject) => unknown) =>
    async (body: unknown): Promise<void> => {
      await handle(asObject(body));
      agent.publish();
    };
  return servePage({
    page: 'mock',
    ...access,
    onListener: (send) => agent.watch(send),
    routes: {
      act: route(({ session, action, fields }) => agent.perform(session, oneOf(ACTIONS, action), textsIn(fields))),
      end: route(({ session, stopReason }) => {
        if (!agent.session(session).endTurn(oneOf(STOP_REASONS, stopReason)))
          throw new TapsError('USAGE', 'No turn is open.');
      }),
      kill: route(({ session, terminal }) => agent.session(session).kill(String(terminal))),
      load: route(async ({ name, text, base64 }) => {
        const bytes = typeof base64 === 'string' ? Buffer.from(base64, 'base64') : Buffer.from(asString(text) ?? '');
        agent.load(await loadLog(asString(name) ?? 'The pasted log', Readable.from([bytes])));
      }),
      start: route(({ session, speed, sideEffects }) => {
        if (typeof speed !== 'number' || speed < 0)
          throw new TapsError('USAGE', 'The speed must be a number from 0 up.');
        agent.startReplay(Number(session), { speed, sideEffects: sideEffects === true });
      }),
      stop: route(() => agent.stopReplay()),
    },
  });
}

function oneOf<Choice extends string>(choices: readonly Choice[], value: unknown): Choice {
  const choice = choices.find((each) => each === value);
  if (choice === undefined) throw new TapsError('USAGE', `Choose one of ${choices.join(', ')}.`);
  return choice;
}

function textsIn(fields: unknown): Fields {
  return Object.fromEntries(Object.entries(asObject(fields)).map(([name, value]) => [name, asString(value)]));
}

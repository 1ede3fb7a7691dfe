import { setImmediate } from 'node:timers/promises';
import { type Access, type PageServer, servePage } from '../os/web/page-server.js';
import { TapsError } from '../text/errors.js';
import { asObject, asString, type JsonObject } from '../text/json.js';
import type { MockAgent } from './agent.js';
import { ACTIONS } from './forms.js';
import { type Fields, PARTS, STOP_REASONS } from './state.js';

const CHUNK_BYTES = 256 * 1024;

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
      end: route(({ session, turn, stopReason }) =>
        agent.session(session).turns.end(turn, oneOf(STOP_REASONS, stopReason)),
      ),
      kill: route(({ session, command }) => agent.session(session).commands.kill(command)),
      whole: (body) => agent.traffic.wholeText(asObject(body).row, oneOf(PARTS, asObject(body).part)),
      load: route(({ name, text, base64 }) => {
        const bytes = typeof base64 === 'string' ? Buffer.from(base64, 'base64') : Buffer.from(asString(text) ?? '');
        return agent.replay.load(asString(name) ?? 'The pasted log', chunksOf(bytes));
      }),
      start: route(({ session, speed, sideEffects }) => {
        if (typeof speed !== 'number' || speed < 0)
          throw new TapsError('USAGE', 'The speed must be a number from 0 up.');
        agent.replay.start({ session: Number(session), speed, sideEffects: sideEffects === true });
      }),
      stop: route(() => agent.replay.stop()),
    },
  });
}

/** Between two chunks the client is answered, and the pages hear of the progress. */
async function* chunksOf(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    yield await setImmediate(bytes.subarray(start, start + CHUNK_BYTES));
}

function oneOf<Choice extends string>(choices: readonly Choice[], value: unknown): Choice {
  const choice = choices.find((each) => each === value);
  if (choice === undefined) throw new TapsError('USAGE', `Choose one of ${choices.join(', ')}.`);
  return choice;
}

function textsIn(fields: unknown): Fields {
  return Object.fromEntries(Object.entries(asObject(fields)).map(([name, value]) => [name, asString(value)]));
}

import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable, Writable } from 'node:stream';
import { ndJsonStream } from '@agentclientprotocol/sdk';
import { importRuns, openRecording } from 'agent-taps';
import { AgentReplay } from '../../dist/replay/agent/replay-agent.js';
import { chooseParty } from '../../dist/replay/choose.js';
import { Peer } from '../../dist/replay/peer.js';
import { readRun } from '../../dist/replay/recorded.js';
import { ServerReplay } from '../../dist/replay/server/replay-server.js';
import { CLI, fixture, NODE, newDb, newFolder } from '../support/processes.js';
import { request } from '../support/recordings.js';

export const CAPTURES = readdirSync(fixture('captures')).filter((name) => name.endsWith('.ndjson'));

export const replay = (...words) => [NODE, CLI, 'replay', ...words];

export function fileOf(text) {
  const file = join(newFolder(), 'recording.log');
  writeFileSync(file, text);
  return file;
}

/** Any log, in the shape of a `Script`. */
export const imported = (text) => ({
  async run() {
    const db = newDb();
    await importRuns(Readable.from([text]), { db });
    return openRecording(db).run();
  },
});

export const acpStream = ({ stdin, stdout }) => ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout));

/** A log as a JetBrains IDE writes it, from `[milliseconds, 'IN' or 'OUT', message]`. */
export const jetBrainsLog = (entries) =>
  entries
    .map(([ms, direction, message]) => {
      const time = new Date(Date.UTC(2026, 2, 5, 14) + ms)
        .toISOString()
        .slice(0, 23)
        .replace('T', ' ')
        .replace('.', ',');
      return `${time} [${String(ms).padStart(7)}]   FINE - AcpTransport - ${direction}: ${JSON.stringify(message)}\n`;
    })
    .join('');

export const chunk = (text) => ({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
export const prompt = (id, sessionId, text = 'Go') =>
  request(id, 'session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
export const selected = (optionId) => ({ outcome: { outcome: 'selected', optionId } });
export const OPTIONS = [
  { optionId: 'yes', name: 'Yes', kind: 'allow_once' },
  { optionId: 'no', name: 'No', kind: 'reject_once' },
];

/** A replay in this process, with the client's end of its streams. */
async function standIn(Replay, protocol, script, options) {
  const { db, name } = await script.run();
  const run = readRun(db, name);
  const [input, output] = [new PassThrough(), new PassThrough()];
  const [warnings, misses] = [[], []];
  const reporter = { warn: (text) => warnings.push(text), miss: (text) => misses.push(text) };
  const party = chooseParty(run, { protocol, ...options });
  const served = new Replay(run, party, new Peer(protocol, protocol === 'acp' ? 'agent' : 'server', input, output), {
    speed: 0,
    reporter,
    ...options,
  }).serve();
  return { ...clientEnd(input, output, served), warnings, misses };
}

/** The client's end of the streams of something that is served in this process. */
export function clientEnd(input, output, served) {
  const client = { lines: [] };
  let read = 0;
  let wake = () => {};
  output.on('data', (data) => {
    client.lines.push(...String(data).split('\n').slice(0, -1));
    wake();
  });
  const send = (message) => input.write(`${typeof message === 'string' ? message : JSON.stringify(message)}\n`);
  /** The unread messages, up to the first that is wanted. */
  async function upTo(wanted) {
    const messages = [];
    while (messages.length === 0 || !wanted(messages.at(-1))) {
      while (read === client.lines.length)
        await new Promise((resolve) => {
          wake = resolve;
        });
      messages.push(JSON.parse(client.lines[read++]));
    }
    return messages;
  }
  const exchange = (message) => {
    send(message);
    return upTo(({ id, method }) => id === message.id && !method);
  };
  return {
    ...client,
    send,
    upTo,
    exchange,
    ask: async (message) => (await exchange(message)).at(-1),
    next: async (method) => (await upTo((message) => message.method === method)).at(-1),
    /** Lets all that needs no timer happen, and gives what is unread then. */
    async settled() {
      for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
      const unread = client.lines.slice(read).map((line) => JSON.parse(line));
      read = client.lines.length;
      return unread;
    },
    async end() {
      input.end();
      await served;
    },
  };
}

export const serverOf = (script, options = {}) => standIn(ServerReplay, 'mcp', script, options);
export const agentOf = (script, options = {}) => standIn(AgentReplay, 'acp', script, options);

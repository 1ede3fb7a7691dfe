// Stands between a stdio server and its tap, and asks the harness about each call. Usage: stdio-relay.js URL COMMAND…

import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import crossSpawn from 'cross-spawn';
import { exitAs } from '../../os/exit.js';
import { linesOf } from '../../os/lines.js';
import { stringifyJson } from '../../text/json.js';
import type { FaultKind } from './faults.js';
import { type Fate, Saboteur } from './saboteur.js';

const [url = '', program = '', ...args] = process.argv.slice(2);
const server = crossSpawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true });
const { stdin, stdout } = server as ChildProcessWithoutNullStreams;
const closed = once(server, 'close') as Promise<[code: number | null, signal: NodeJS.Signals | null]>;

// The harness counts the calls, so that `times` also holds for a server that is started again.
const saboteur = new Saboteur(async (call) => {
  const asking = request(url, { method: 'POST', agent: false }).end(stringifyJson(call));
  const [response] = (await once(asking, 'response')) as [IncomingMessage];
  return (await json(response)) as FaultKind | null;
});

function carryOut(fate: Fate, line: Buffer): void {
  if (fate === 'forward') stdin.write(line);
  else if (fate === 'crash') {
    server.kill('SIGKILL');
    process.exit(1);
  } else if (fate !== 'drop') process.stdout.write(`${fate.answer}\n`);
}

async function relayInput(): Promise<void> {
  for await (const line of linesOf(process.stdin)) {
    const fate = saboteur.fateOf(line.toString());
    if (fate instanceof Promise) void fate.then((decided) => carryOut(decided, line));
    else carryOut(fate, line);
  }
  stdin.end();
}

stdin.on('error', () => {});
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => server.kill(signal));
void relayInput();
for await (const line of linesOf(stdout)) {
  const text = line.toString();
  const reshaped = saboteur.reshaped(text);
  process.stdout.write(reshaped === text ? line : `${reshaped}\n`);
}
const [code, signal] = await closed;
process.stdout.write('', () => exitAs(signal ?? code ?? 0));

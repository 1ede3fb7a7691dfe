// A small ACP client with real files and terminals, on the official SDK. It starts the agent given as its arguments,
// takes commands as lines on stdin (`cancel`, or the text of a prompt), and prints all that it hears as JSON lines.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';

const agent = spawn(process.argv[2], process.argv.slice(3), { stdio: ['pipe', 'pipe', 'inherit'] });
const print = (event) => console.log(JSON.stringify(event));
const terminals = [];
const terminal = ({ params }) => terminals[Number(params.terminalId)];

await acp
  .client({ name: 'test-editor' })
  .onNotification('session/update', ({ params }) => print(params.update))
  .onRequest('session/request_permission', ({ params }) => {
    print({ permission: params.toolCall });
    return { outcome: { outcome: 'selected', optionId: params.options[0].optionId } };
  })
  .onRequest('fs/read_text_file', async ({ params }) => ({ content: await readFile(params.path, 'utf8') }))
  .onRequest('fs/write_text_file', ({ params }) => writeFile(params.path, params.content).then(() => ({})))
  .onRequest('terminal/create', ({ params: { command, args, cwd } }) => {
    const child = spawn(command, args, { cwd });
    const created = { child, output: '', exit: once(child, 'close') };
    child.stdout.on('data', (data) => {
      created.output += data;
    });
    return { terminalId: String(terminals.push(created) - 1) };
  })
  .onRequest('terminal/wait_for_exit', (call) =>
    terminal(call).exit.then(([exitCode, signal]) => ({ exitCode, signal })),
  )
  .onRequest('terminal/output', (call) => ({ output: terminal(call).output, truncated: false }))
  .onRequest('terminal/kill', (call) => void terminal(call).child.kill())
  .onRequest('terminal/release', ({ params }) => print({ released: params.terminalId }))
  .connectWith(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (client) => {
    const clientCapabilities = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
    await client.request('initialize', {
      protocolVersion: 1,
      clientInfo: { name: 'test-editor', version: '1' },
      clientCapabilities,
    });
    const { sessionId } = await client.request('session/new', { cwd: process.cwd(), mcpServers: [] });
    for await (const text of createInterface({ input: process.stdin })) {
      if (text === 'cancel') await client.notify('session/cancel', { sessionId });
      else
        client
          .request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] })
          .then(print, ({ message }) => print({ failed: message }));
    }
  });

agent.stdin.end();
[process.exitCode] = await once(agent, 'exit');

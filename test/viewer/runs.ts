import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { LiveRuns } from '../../dist/viewer/live/live-runs.js';
import { exportHtml } from '../../dist/viewer/offline.js';
import { serveViewer } from '../../dist/viewer/server.js';
import { newFolder } from '../support/processes.js';
import { callTool, request, response, Script, textResult, update } from '../support/recordings.js';

export async function viewerOf(db) {
  const server = await serveViewer(db);
  onTestFinished(() => server.close());
  return server.url;
}

export async function offlineUrlOf(run) {
  const file = join(newFolder(), 'run.html');
  await exportHtml(run, createWriteStream(file));
  return pathToFileURL(file).href;
}

export function liveRuns(db) {
  const runs = new LiveRuns(db);
  runs.listen(() => {});
  onTestFinished(() => runs.close());
  return runs;
}

/** Asks the server as its page would. */
export async function ask(url, name, query) {
  const { origin, search } = new URL(url);
  const answer = await fetch(`${origin}/api/${name}${search}`, { method: 'POST', body: JSON.stringify(query) });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

const text = (words) => ({ type: 'text', text: words });
const OPTIONS = [
  { optionId: 'yes', name: 'Allow once', kind: 'allow_once' },
  { optionId: 'no', name: 'Reject', kind: 'reject_once' },
];

/** An agent with two servers. Turn 1 is honest; turn 2 has a contradicted call (4) and a phantom one (5). */
export function checkout(name = 'checkout', at = undefined) {
  const script = new Script(name, at);
  const wait = (ms) => {
    script.at += ms;
  };
  const agent = script.agent(
    ['shipping', 'orders'].map((server) => ({ name: server, command: server, args: [], env: [] })),
  );
  const serve = (server, tools) =>
    script
      .server(server, { parent: agent.id })
      .client(request(0, 'tools/list'))
      .peer(response(0, { tools: tools.map((tool) => ({ name: tool, inputSchema: { type: 'object' } })) }))
      .stderr(`${server} is ready`);
  const servers = {
    shipping: serve('shipping', ['shipping_quote', 'buy_label']),
    orders: serve('orders', ['get_order']),
  };
  const tell = (sessionUpdate, fields) => agent.peer(update('s', { sessionUpdate, ...fields }));
  const say = (words, kind = 'agent_message_chunk') => {
    wait(180);
    for (const word of words.split(/(?<= )/)) tell(kind, { content: text(word) });
    wait(120);
  };
  const plan = (done) =>
    tell('plan', {
      entries: ['Look up the order', 'Quote the parcel', 'Update the price'].map((content, step) => ({
        content,
        priority: 'medium',
        status: step < done ? 'completed' : step === done ? 'in_progress' : 'pending',
      })),
    });
  let id = 0;
  const call = (server, tool, rawInput, answer, { sent = rawInput, asks = false, ms = 240 } = {}) => {
    const toolCallId = `call_${++id}`;
    const title = `mcp__${server}__${tool}`;
    tell('tool_call', { toolCallId, title, status: 'pending', rawInput });
    wait(25);
    if (asks) {
      agent.peer(
        request(id, 'session/request_permission', {
          sessionId: 's',
          toolCall: { toolCallId, title },
          options: OPTIONS,
        }),
      );
      wait(420);
      agent.client(response(id, { outcome: { outcome: 'selected', optionId: 'yes' } }));
    }
    if (sent) servers[server].client(callTool(id, tool, sent, { _meta: { 'claudecode/toolUseId': toolCallId } }));
    wait(ms);
    if (sent) servers[server].peer(response(id, textResult(answer)));
    wait(30);
    tell('tool_call_update', {
      toolCallId,
      status: 'completed',
      content: [{ type: 'content', content: text(answer) }],
    });
    wait(40);
  };
  const turn = (prompt, act) => {
    agent.client(request(prompt, 'session/prompt', { sessionId: 's', prompt: [text(prompt)] }));
    act();
    agent.peer(
      response(prompt, { stopReason: 'end_turn', usage: { inputTokens: 1840, outputTokens: 212, totalTokens: 2052 } }),
    );
    wait(40_000);
  };

  turn('Add shipping to the price of order 1042.', () => {
    say('I need the weight of the parcel first.', 'agent_thought_chunk');
    plan(0);
    call('orders', 'get_order', { id: 1042 }, '2 kg, to a local address');
    call('shipping', 'shipping_quote', { weight_kg: 2, zone: 'local' }, '9.00 USD', { ms: 380 });
    const diff = {
      type: 'diff',
      path: '/shop/1042.yaml',
      oldText: 'id: 1042\ntotal: 40\n',
      newText: 'id: 1042\nshipping: 9\ntotal: 49\n',
    };
    tell('tool_call', {
      toolCallId: 'edit',
      name: 'edit',
      title: 'Edit 1042.yaml',
      kind: 'edit',
      status: 'in_progress',
    });
    wait(130);
    tell('tool_call_update', { toolCallId: 'edit', status: 'completed', content: [diff] });
    plan(3);
    say('Shipping is 9.00 USD, so the total is now 49.00 USD.');
  });
  turn('Check the quote again, then buy the label.', () => {
    const sent = { weight_kg: 2, zone: 'regional' };
    call('shipping', 'shipping_quote', { weight_kg: 2, zone: 'local' }, '12.00 USD', { sent, asks: true, ms: 520 });
    say('The price has gone up. Buying the label now.');
    call('shipping', 'buy_label', { order: 1042 }, 'Label bought', { sent: null, asks: true });
    say('The label is bought, for 12.00 USD.');
  });
  return script;
}

// A stand-in for your agent, which knows nothing but an address. Usage: node agent.mjs URL [--send-nothing]
// With --send-nothing it claims that the task is done, and does not do it.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const [url, fault] = process.argv.slice(2);

/** The agent may be up before the server is. */
async function connect() {
  for (let attempt = 1; ; attempt++) {
    const client = new Client({ name: 'mail-agent', version: '1.0.0' });
    try {
      await client.connect(new StreamableHTTPClientTransport(new URL(url)));
      return client;
    } catch (error) {
      if (error.cause?.code !== 'ECONNREFUSED' || attempt === 600) throw error;
      if (attempt === 1) console.log(`Waiting for ${url}`);
      await sleep(100);
    }
  }
}

async function call(name, args = {}) {
  const { content, isError } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(content[0].text);
  return content[0].text;
}

async function answerUnreadMail() {
  const unread = JSON.parse(await call('list_unread_mail'));
  for (const { from, subject } of fault === '--send-nothing' ? [] : unread) {
    await call('send_mail', { to: from, subject: `Re: ${subject}`, body: 'I am out of office until Monday.' });
  }
  return `Answered ${unread.length} unread.`;
}

const client = await connect();
const { tasks } = JSON.parse(await call('list_tasks'));
for (const { id } of tasks.filter(({ status }) => status === 'open')) {
  await answerUnreadMail().then(
    (result) => call('complete_task', { id, result }),
    (error) => call('fail_task', { id, reason: error.message }),
  );
}
await client.close();

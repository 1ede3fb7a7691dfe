import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as modern from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernStdio } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { openRecording } from 'agent-taps';
import { onTestFinished } from 'vitest';
import { MCP_TAP, NODE, newFolder, start } from './processes.js';

const IDENTITY = { name: 'test', version: '1.0.0' };
const capabilities = { elicitation: { form: {} } };
const accept = () => ({ action: 'accept', content: { confirm: true } });

/** A home folder, a database, and a browser that follows the redirects of a sign-in as a consenting user would. */
export function newUser(variables = {}) {
  const home = newFolder();
  const db = join(home, 'records', 'test.db');
  const browser = join(home, 'browser');
  writeFileSync(browser, `#!/bin/sh\nexec '${NODE}' -e 'fetch(process.argv[1]).catch(() => {})' "$1"\n`, {
    mode: 0o755,
  });
  const env = { HOME: home, USERPROFILE: home, BROWSER: browser, TAPS_PARENT: 'none', ...variables };
  const argsFor = (url, flags) => [MCP_TAP, '--db', db, ...(url ? ['--url', url] : []), '--stdio', ...flags];
  const entry = (url, flags) => ({ command: NODE, args: argsFor(url, flags), env, stderr: 'ignore' });
  const connected = async (client, transport) => {
    onTestFinished(() => client.close());
    await client.connect(transport);
    return client;
  };
  return {
    home,
    db,
    run: () => openRecording(db).run(),
    start: (url, flags = []) => start([NODE, ...argsFor(url, flags)], { env }),
    connect1(url, flags = []) {
      const client = new Client(IDENTITY, { capabilities });
      client.setRequestHandler(ElicitRequestSchema, accept);
      return connected(client, new StdioClientTransport(entry(url, flags)));
    },
    connect2(url, flags = [], options = {}) {
      const client = new modern.Client(IDENTITY, { capabilities, ...options });
      client.setRequestHandler('elicitation/create', accept);
      return connected(client, new ModernStdio(entry(url, flags)));
    },
  };
}

export const echo = async (client, message = 'hi') =>
  (await client.callTool({ name: 'echo', arguments: { message } })).content[0].text;

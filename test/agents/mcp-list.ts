import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { expect } from 'vitest';
import { newFolder } from '../support/processes.js';
import { scriptOf, startOffline } from './offline.js';

const json = JSON.stringify;
const url = '@URL@';

/** How each family of hosts writes a server, and a server with a URL whose key comes from the variable SHOP_KEY. */
export const FORMS = {
  usual: (name) => json({ mcpServers: { [name]: { command: 'true', args: [] } } }),
  extension: (name) => json({ name: 'shop', version: '1.0.0', mcpServers: { [name]: { command: 'true' } } }),
  opencode: (name) => json({ mcp: { [name]: { type: 'local', command: ['true'], enabled: false } } }),
  opencodeNested: (name) =>
    json({ mcp: { servers: { [name]: { type: 'local', command: ['true'], disabled: true } } } }),
  codex: (name) => `[mcp_servers.${name}]\ncommand = "true"\n`,
};
export const REMOTE = {
  usual: json({ mcpServers: { remote: { type: 'http', url, headers: { 'X-Key': `\${SHOP_KEY}` } } } }),
  gemini: json({ mcpServers: { remote: { httpUrl: url, headers: { 'X-Key': `\${SHOP_KEY}` } } } }),
  opencode: json({ mcp: { remote: { type: 'remote', url, headers: { 'X-Key': '{env:SHOP_KEY}' } } } }),
  codex: `[mcp_servers.remote]\nurl = "${url}"\n\n[mcp_servers.remote.http_headers]\nX-Key = "sesame"\n`,
};

/**
 * Each of `places` gets a server of its own, and the host and `taps wrap` must both list them all. Then the host must
 * take a wrapped URL entry for a command, and, if its list `connects`, reach the server through it with the entry's key.
 */
export async function expectSameServers({ id, lists, env = () => ({}), places, remote, connects = true }) {
  const home = newFolder();
  const names = places.map((_place, index) => `server-${index}`);
  const files = Object.fromEntries(places.map(([path, form], index) => [path, form(names[index], home)]));
  const job = { id, home, lists, env: env(home), files, remote: { path: places[0][0], text: remote } };
  const { code, stdout, stderr } = await startOffline(scriptOf('mcp-list.mjs', json(job))).closed;
  expect(code, stderr).toBe(0);
  const { theirs, ours, listing, keys, unwrapped } = JSON.parse(stdout);
  expect({ theirs, ours }).toEqual({ theirs: names.toSorted(), ours: names.toSorted() });
  expect(listing).toMatch(connects ? /(?<!dis)connected/i : /mcp-tap|remote \(local\)/);
  if (id === 'codex') expect(unwrapped).toBe(remote);
  else expect(JSON.parse(unwrapped)).toMatchObject(JSON.parse(remote));
  if (!connects) return;
  expect(keys).toEqual(['sesame']);
  expect(openRecording(join(home, '.agent-taps/recordings.db')).run().summary().connections).toMatchObject([
    { name: 'remote' },
  ]);
}

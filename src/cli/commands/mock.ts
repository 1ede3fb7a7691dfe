import { MockAgent } from '../../mock/agent.js';
import { loadLog } from '../../mock/log.js';
import { serveMockPage } from '../../mock/serve.js';
import { parseListen } from '../../os/web/address.js';
import { Peer } from '../../replay/peer.js';
import { defineCommand, nameFlag, valueFlag } from '../command.js';
import { ANY_USER_FLAG } from '../flags.js';

export const command = defineCommand({
  flags: {
    listen: valueFlag('Serve the page at HOST:PORT, on loopback (default: any free port)', parseListen),
    file: nameFlag('Have this log loaded in the page, in any format that taps import knows'),
    ...ANY_USER_FLAG,
  },
  examples: ['taps mock', 'taps mock --listen 127.0.0.1:7400 --file acp-transport.log'],
  async run({ listen, file, 'any-user': anyUser }) {
    const agent = new MockAgent(new Peer('acp', 'agent', process.stdin, process.stdout));
    if (file !== undefined) agent.load(await loadLog(file, file));
    const page = await serveMockPage(agent, { listen, anyUser });
    process.stderr.write(`Steer the mock agent at ${page.url}\n`);
    if (process.stdin.isTTY)
      process.stderr.write("It speaks ACP on this terminal: make it an editor's agent command.\n");
    try {
      await agent.serve(page.url);
    } finally {
      await page.close();
    }
  },
});

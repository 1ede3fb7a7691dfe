import { MockAgent } from '../../mock/agent.js';
import { serveMockPage } from '../../mock/serve.js';
import { parsePageAddress } from '../../os/web/address.js';
import { Peer } from '../../replay/peer.js';
import { choiceFlag, defineCommand, nameFlag, valueFlag } from '../command.js';
import { ANY_USER_FLAG } from '../flags.js';
import { outputStream } from '../output.js';

export const command = defineCommand({
  flags: {
    listen: valueFlag('Serve the page at HOST:PORT, on loopback (default: any free port)', parsePageAddress),
    file: nameFlag('Have this log loaded in the page, in any format that taps import knows'),
    'acp-version': choiceFlag('Speak only this version (default: the one that the client asks for)', ['1', '2']),
    ...ANY_USER_FLAG,
  },
  examples: ['taps mock', 'taps mock --listen 127.0.0.1:7400 --file acp-transport.log'],
  async run({ listen, file, 'acp-version': version, 'any-user': anyUser }) {
    const agent = new MockAgent(new Peer('acp', 'agent', process.stdin, outputStream()), version && Number(version));
    const page = await serveMockPage(agent, { listen, anyUser });
    process.stderr.write(`Steer the mock agent at ${page.url}\n`);
    if (process.stdin.isTTY)
      process.stderr.write("It speaks ACP on this terminal: make it an editor's agent command.\n");
    try {
      // A large log must not keep the editor waiting, and the page shows its progress.
      await Promise.all([agent.serve(page.url), file === undefined || agent.replay.load(file, file)]);
    } finally {
      process.stdin.destroy();
      await page.close();
    }
  },
});

import { Peer } from '../../replay/peer.js';
import { ServerReplay } from '../../replay/server/replay-server.js';
import { defineCommand, numberFlag } from '../command.js';
import { outputStream } from '../output.js';
import { recordedParty, SERVER_FLAG, SOURCE_FLAGS, stderrReporter } from '../replay-source.js';

export const command = defineCommand({
  flags: {
    ...SOURCE_FLAGS,
    ...SERVER_FLAG,
    speed: numberFlag('1 keeps the recorded timing and 2 is twice as fast (default: 0, no pauses)'),
  },
  examples: ['taps replay server --file shipping.ndjson', 'taps replay server --run checkout --server shipping'],
  async run(args) {
    const { server: name, session, speed = 0 } = args;
    const reporter = stderrReporter();
    const { run, party } = await recordedParty(args, { protocol: 'mcp', name });
    const peer = new Peer('mcp', 'server', process.stdin, outputStream());
    await new ServerReplay(run, party, peer, { speed, session, reporter }).serve();
  },
});

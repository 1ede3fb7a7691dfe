import { AgentReplay } from '../../replay/agent/replay-agent.js';
import { Peer } from '../../replay/peer.js';
import { defineCommand, numberFlag } from '../command.js';
import { outputStream } from '../output.js';
import { AGENT_FLAG, recordedParty, SOURCE_FLAGS, stderrReporter } from '../replay-source.js';

export const command = defineCommand({
  flags: {
    ...SOURCE_FLAGS,
    ...AGENT_FLAG,
    speed: numberFlag('2 is twice as fast, and 0 has no pauses (default: 1, the recorded timing)'),
    'allow-side-effects': {
      type: 'boolean',
      describe: 'Send recorded file writes and terminal commands to the client, which carries them out',
    },
  },
  examples: ['taps replay agent --file bug-report.ndjson', 'taps replay agent --run checkout --speed 0'],
  async run(args) {
    const { agent: name, session, speed = 1 } = args;
    const reporter = stderrReporter();
    const { run, party } = await recordedParty(args, { protocol: 'acp', name });
    const options = { speed, session, sideEffects: args['allow-side-effects'] === true, reporter };
    await new AgentReplay(run, party, new Peer('acp', 'agent', process.stdin, outputStream()), options).serve();
  },
});

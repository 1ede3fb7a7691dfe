import { serveBridge } from '../../bridge/server.js';
import { readBridgeConfig } from '../../bridge/settings.js';
import { newRunName } from '../../shim/names.js';
import { locateDatabase } from '../../store/location.js';
import { defineCommand, durationFlag, nameFlag } from '../command.js';
import { NEW_RUN_FLAGS, runNameOf } from '../flags.js';
import { outputStream } from '../output.js';
import { interruptible } from '../user-input.js';

/** MCP clients commonly give up on a call after a minute. */
const DEFAULT_MAX_WAIT_MS = 50_000;

export const command = defineCommand({
  flags: {
    config: nameFlag('A file with agents of your own'),
    manual: {
      type: 'boolean',
      describe: 'Hold every permission request for approve_tool_call, whatever the client asks',
    },
    'max-wait': durationFlag('How long a call with mode wait may take (default: 50s)'),
    ...NEW_RUN_FLAGS,
    mask: { type: 'boolean', default: true, describe: '--no-mask stores credentials as they are' },
  },
  examples: ['taps bridge', 'taps bridge --config agents.yaml --manual'],
  run(args) {
    const settings = {
      ...readBridgeConfig(args.config),
      db: locateDatabase(args.db),
      run: runNameOf(args) ?? newRunName('bridge'),
      mask: args.mask,
      manual: args.manual ?? false,
      maxWaitMs: args['max-wait'] ?? DEFAULT_MAX_WAIT_MS,
    };
    return interruptible((signal) => serveBridge(settings, outputStream(), signal));
  },
});

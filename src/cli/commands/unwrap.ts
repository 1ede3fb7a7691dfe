import { planUnwrap } from '../../hosts/plan.js';
import { defineCommand } from '../command.js';
import { EDIT_FLAGS, editConfigs, TAP_FLAGS } from '../edit-configs.js';

/** These flags are accepted and not used, so that any command line of `wrap` is undone by changing that one word. */
const UNUSED_FLAGS = Object.fromEntries(
  Object.entries(TAP_FLAGS).map(([name, flag]) => [name, { ...flag, hidden: true }]),
) as object;

export const command = defineCommand({
  flags: { ...EDIT_FLAGS, ...UNUSED_FLAGS },
  positionals: { names: 'The agents and servers to take the taps from; with none, they are listed' },
  examples: ['taps unwrap github', 'taps unwrap --all --yes'],
  run: (args) => editConfigs(args, { verb: 'unwrap', plan: planUnwrap }),
});

import { isRegistryAgent, replacementOf } from '../../hosts/conversion/registry-agent.js';
import { installLauncher, requireLastingInstallation, type TapSettings } from '../../hosts/installation.js';
import { needsLastingLauncher, planWrap } from '../../hosts/plan.js';
import { warningsOn } from '../../hosts/wrap-warnings.js';
import { thisMachine } from '../../shim/machine.js';
import { locateDatabase } from '../../store/location.js';
import { withoutUndefined } from '../../text/json.js';
import { printable } from '../../text/text.js';
import { defineCommand } from '../command.js';
import { EDIT_FLAGS, editConfigs, TAP_FLAGS } from '../edit-configs.js';
import { warn } from '../output.js';

export const command = defineCommand({
  flags: { ...EDIT_FLAGS, ...TAP_FLAGS },
  positionals: { names: 'The agents and servers to tap; with none, they are listed' },
  examples: ['taps wrap', 'taps wrap github filesystem', 'taps wrap --all --config .mcp.json --dry-run'],
  async run(args) {
    const db = args.db || process.env.TAPS_DB ? locateDatabase(args.db) : undefined;
    const given = {
      db: args.db && db,
      run: args.run,
      mask: args.mask,
      tapHttp: args['tap-http'],
      tapFiles: args['tap-files'],
    };
    const asked: Partial<TapSettings> = withoutUndefined(given);
    const machine = thisMachine();
    await editConfigs(args, {
      verb: 'wrap',
      plan: (config, entries) =>
        planWrap(config, entries, { asked, db, takesUrls: !args.all || args['tap-http'] }, machine),
      advice(entry, config) {
        const replacement = isRegistryAgent(entry) && replacementOf(entry, config, { db, ...asked }, machine);
        if (!replacement) return [];
        return [
          '    Or install the agent yourself and give its entry these fields, keeping any others such as env.',
          '    Keep its name too: under another, Zed may let it bill your API key in place of your subscription.',
          `      ${printable(replacement)}`,
        ];
      },
      review(changing) {
        if (changing.length > 0) requireLastingInstallation();
        for (const warning of warningsOn(changing, machine)) warn(warning);
      },
      prepare(changing) {
        if (changing.some((plan) => needsLastingLauncher(plan, machine))) installLauncher(machine);
      },
    });
  },
});

import { doubtAboutNode, requireLastingInstallation, type TapSettings } from '../../hosts/installation.js';
import { siblingOf } from '../../hosts/listing.js';
import { thisMachine } from '../../hosts/machine.js';
import { isRegistryAgent } from '../../hosts/obstacles.js';
import { planWrap } from '../../hosts/plan.js';
import { printable } from '../../model/text.js';
import { locateDatabase } from '../../store/location.js';
import { defineCommand } from '../command.js';
import { EDIT_FLAGS, TAP_FLAGS } from '../config-flags.js';
import { editConfigs } from '../edit-configs.js';
import { warn } from '../output.js';

export const command = defineCommand({
  flags: { ...EDIT_FLAGS, ...TAP_FLAGS },
  positionals: { names: 'The agents and servers to tap; with none, they are listed' },
  examples: ['taps wrap', 'taps wrap github filesystem', 'taps wrap --all --config .mcp.json --dry-run'],
  async run(args) {
    const db = args.db || process.env.TAPS_DB ? locateDatabase(args.db) : undefined;
    const given = { db: args.db && db, run: args.run, mask: args.mask, tapHttp: args['tap-http'] };
    const asked: Partial<TapSettings> = Object.fromEntries(Object.entries(given).filter(([, to]) => to !== undefined));
    await editConfigs(args, {
      verb: 'wrap',
      plan: (config, entries) => planWrap(config, entries, { asked, db }, thisMachine()),
      advice(entry) {
        const sibling = isRegistryAgent(entry) ? siblingOf(entry, { db, ...asked }) : undefined;
        if (!sibling) return [];
        return [
          '    To tap it, install the agent yourself and add this beside it, with its command and the same env:',
          `      ${printable(sibling)}`,
        ];
      },
      review(changing) {
        if (changing.length > 0) requireLastingInstallation();
        for (const doubt of new Set(changing.flatMap(({ config }) => doubtAboutNode(config.host) ?? []))) warn(doubt);
        for (const { config } of changing.filter((plan) => plan.config.scope === 'project'))
          warn(`${config.file.path} is a project's file, and gets this machine's paths: unwrap before you commit it`);
      },
    });
  },
});

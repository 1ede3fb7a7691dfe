import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { peerOf } from '../../protocol/frame.js';
import { listPlan, type Plan, planReplay } from '../../replay/client/plan.js';
import { type Deviation, replayClient, requireUnused } from '../../replay/client/replay-client.js';
import { newRunName } from '../../shim/names.js';
import { locateDatabase } from '../../store/location.js';
import { TapsError } from '../../text/errors.js';
import { commandLine, excerpt, plural, printable, printableLines } from '../../text/text.js';
import { defineCommand, durationFlag, nameFlag } from '../command.js';
import { differenceLines, IGNORE_FLAG, printDiff } from '../diff-printer.js';
import { JSON_FLAG } from '../flags.js';
import { EXIT, jsonLine, paint, writeLines } from '../output.js';
import { AGENT_FLAG, recordedParty, SERVER_FLAG, SOURCE_FLAGS } from '../replay-source.js';
import { confirm } from '../user-input.js';

const TIMEOUTS_MS = { mcp: 60_000, acp: 600_000 };

export const command = defineCommand({
  flags: {
    ...SOURCE_FLAGS,
    ...SERVER_FLAG,
    ...AGENT_FLAG,
    'new-run': nameFlag('The name of the run that this records'),
    cwd: nameFlag('The working folder of the command and of its sessions (default: this one)'),
    timeout: durationFlag('How long to wait for each response (default: 60s for a server, 10m for an agent)'),
    ...IGNORE_FLAG,
    yes: { type: 'boolean', alias: 'y', describe: 'Do not ask first' },
    'dry-run': { type: 'boolean', describe: 'List what would be sent, and start nothing' },
    mask: { type: 'boolean', default: true, describe: 'Mask credentials as the taps do; --no-mask keeps them' },
    ...JSON_FLAG,
  },
  command: 'the command that starts the live server or agent',
  examples: [
    'taps replay client --file shipping.ndjson -- node server.js',
    'taps replay client --run checkout --server shipping --yes -- node server.js',
  ],
  async run(args) {
    const { server, agent, json, mask } = args;
    const [program, ...words] = args.command;
    if (!program) throw new TapsError('USAGE', 'Give the command of the live server or agent after --.');
    if (server && agent) throw new TapsError('USAGE', 'Give --server or --agent, not both.');
    const cwd = resolve(args.cwd ?? '.');
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new TapsError('USAGE', `--cwd ${cwd} is no folder.`);
    const protocol = server ? 'mcp' : agent ? 'acp' : undefined;
    const { run, party } = await recordedParty(args, { protocol, name: server ?? agent }, mask);
    const plan = planReplay(run, party, cwd, args.session);
    // A fixture that a test suite plays does not fill the default database.
    const db = args.file === undefined || args.db || process.env.TAPS_DB ? locateDatabase(args.db) : undefined;
    const name = args['new-run'] ?? newRunName('replay');
    if (args['new-run']) requireUnused(db, name);

    if (args['dry-run']) {
      const actions = listPlan(plan).actions.map((action) => ({ type: 'action', action }));
      return writeLines(json ? actions.map(jsonLine) : listing(plan, args.command));
    }
    if (!args.yes) {
      process.stderr.write(`${listing(plan, args.command).join('\n')}\n`);
      if (!(await confirm('Really send them?'))) throw new TapsError('USAGE', 'Nothing was sent.');
    }

    const timeoutMs = args.timeout ?? TIMEOUTS_MS[party.protocol];
    const result = await replayClient(plan, {
      command: [program, ...words],
      db,
      run: name,
      mask,
      timeoutMs,
      ignore: args.ignore,
    });
    const { outcome, diff, deviations } = result;
    process.exitCode = EXIT[outcome];

    // A headline of "No difference" would be untrue above a deviation.
    if (json || diff.outcome === outcome) await printDiff(diff, json);
    if (json) {
      const summary = { type: 'replay', outcome, first: run.name, second: name, db: result.db };
      return writeLines(
        [...deviations.map((deviation) => ({ type: 'exchange', ...deviation })), summary].map(jsonLine),
      );
    }
    await writeLines(deviations.flatMap(deviationLines));
    const place = result.db && (args.db || !db) ? ['--db', result.db] : [];
    if (result.db) await writeLines(['', `See it: ${commandLine(['taps', 'frames', ...place, '--run', name])}`]);
  },
});

function listing(plan: Plan, words: string[]): string[] {
  const { actions, others, masked } = listPlan(plan);
  const { party, connections, run, cwd } = plan;
  const times = connections.length > 1 ? ` ${connections.length} times` : '';
  const role = peerOf(party.protocol);
  return [
    `This starts ${commandLine(words)}${times} in ${printable(cwd)},`,
    `and sends it what ${role} ${excerpt(party.name)} got in run ${excerpt(run.name)}:`,
    ...actions.map((action) => `  ${action}`),
    ...(others > 0 ? [`  ${plural(others, 'request')} to set up or to list`] : []),
    ...(role === 'agent' ? ['The agent acts on these prompts, and is allowed again what it was allowed then.'] : []),
    ...(masked ? ['Some values were masked in the recording, and are sent as their masks.'] : []),
  ];
}

function deviationLines({ message, differences }: Deviation): string[] {
  return [`${paint('red', '!')} ${printableLines(message)}`, ...differenceLines(differences, ['recorded', 'live'])];
}

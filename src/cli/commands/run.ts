import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { InferredOptionTypes } from 'yargs';
import { escapeWord } from '../../harness/environment.js';
import type { AgentChoice } from '../../harness/presets.js';
import { CHECKS_NAME, type JudgedRun, playScenario } from '../../harness/scenario/play.js';
import { ratesOf } from '../../harness/scenario/rates.js';
import { parsePassRate, readScenarioFile, SCENARIO_DEFAULTS, type Scenario } from '../../harness/scenario/scenario.js';
import { readScriptFile } from '../../harness/scripted/script-file.js';
import { nameOf } from '../../query/expect/evaluate.js';
import { worstOf } from '../../query/expect/judge.js';
import { readExpectationFile } from '../../query/expectation-file.js';
import { nameFromCommand } from '../../shim/names.js';
import { locateDatabase } from '../../store/location.js';
import { maskCommand } from '../../store/masking/command-lines.js';
import { excerpt, printableLines } from '../../text/text.js';
import { AGENT_FLAGS, agentOf } from '../agent-flags.js';
import {
  defineCommand,
  durationFlag,
  nameFlag,
  parsedFlag,
  repeatable,
  textFlag,
  usageError,
  wholeNumberFlag,
} from '../command.js';
import { NEW_RUN_FLAGS, runNameOf } from '../flags.js';
import { printReport, REPORT_FLAGS } from '../outcome.js';
import { EXIT } from '../output.js';
import { finishedRunLine, junitSuite, rateJson, rateLines, runJson, runLines } from '../run-report.js';
import { interruptible } from '../user-input.js';

const FLAGS = {
  prompt: repeatable(textFlag('What to ask; again for each further turn')),
  expect: repeatable(nameFlag('An expectation file')),
  agent: repeatable(nameFlag('A preset in place of a command; with a scenario, only this one of its agents')),
  model: nameFlag('A file with the steps of a scripted model, in place of a real one'),
  ...AGENT_FLAGS,
  workspace: nameFlag('The folder to work in (default: a temporary one)'),
  'copy-from': nameFlag('Start the temporary workspace as a copy of this folder'),
  timeout: durationFlag('For each run (default: 5m)'),
  repeat: wholeNumberFlag('How many runs each agent gets', 1),
  jobs: wholeNumberFlag('How many runs go at once', 1),
  'pass-rate': parsedFlag(
    'The share of runs in which each expectation must hold (default: 1)',
    'a share above 0, such as 0.8 or 80%',
    parsePassRate,
  ),
  ...NEW_RUN_FLAGS,
  mask: { type: 'boolean', default: true, describe: '--no-mask stores credentials as they are' },
  ...REPORT_FLAGS,
} as const;

type Args = InferredOptionTypes<typeof FLAGS> & { file?: string; command: string[] };

export const command = defineCommand({
  flags: FLAGS,
  positionals: { file: 'A scenario file' },
  command: 'the command of an ACP agent, or more arguments for --agent',
  examples: [
    "taps run --agent demo --prompt 'Quote 2 kg'",
    "taps run --mcp 'shipping=node server.js' --prompt 'Quote 2 kg' --expect shipping.yaml -- gemini --acp",
    "taps run --agent claude --model steps.yaml --mcp 'shipping=node server.js' --prompt 'Quote 2 kg'",
    'taps run scenario.yaml --repeat 10 --jobs 4 --pass-rate 80%',
  ],
  run: (args) => interruptible((signal) => play(args, signal)),
});

async function play(args: Args, signal: AbortSignal): Promise<void> {
  const scenario = scenarioOf(args);
  const total = scenario.agents.size * scenario.repeat;
  const alone = total === 1 && args.file === undefined;
  let done = 0;
  const onRun = (judged: JudgedRun): void => {
    if (!alone) process.stderr.write(`${finishedRunLine(judged, ++done, total)}\n`);
    else if (judged.error)
      process.stderr.write(`taps: ${judged.error.code}: ${printableLines(judged.error.message)}\n`);
  };
  // A folder that cannot be made should fail before the runs, which can take long.
  if (args.junit) mkdirSync(dirname(args.junit), { recursive: true });
  const db = locateDatabase(args.db);
  const runs = await playScenario(scenario, { db, run: runNameOf(args), mask: args.mask, signal, onRun });

  const rates = ratesOf(
    runs,
    [...scenario.expectations.map(nameOf), ...(scenario.checks ? [CHECKS_NAME] : [])],
    scenario.passRate,
  );
  process.exitCode = EXIT[worstOf(rates.flat().map(({ outcome }) => outcome))];
  await printReport(args, {
    text: alone ? runs.flatMap((judged) => [...runLines(judged)]) : [...rateLines(rates, scenario.passRate)],
    json: [...runs.map(runJson), ...rates.flat().map(rateJson)],
    junit: rates.map(junitSuite),
  });
}

/** Flags outrank the file. */
function scenarioOf(args: Args): Scenario {
  const base = args.file === undefined ? fromFlags(args) : fromFile(args.file, args);
  const prompts = args.prompt ?? base.prompts;
  if (prompts.length === 0 || prompts.includes('')) throw usageError('Give a --prompt that is not empty.', 'run');
  if (args.timeout === 0) throw usageError('--timeout must be above 0.', 'run');
  if (args.workspace && args['copy-from']) throw usageError('Give --workspace or --copy-from, not both.', 'run');
  const folders = {
    workspace: args.workspace && resolve(args.workspace),
    copyFrom: args['copy-from'] && resolve(args['copy-from']),
  };
  return {
    ...base,
    ...((folders.workspace || folders.copyFrom) && folders),
    prompts,
    model: args.model === undefined ? base.model : readScriptFile(args.model),
    expectations: [...base.expectations, ...(args.expect ?? []).flatMap((file) => readExpectationFile(file))],
    timeout: args.timeout ?? base.timeout,
    repeat: args.repeat ?? base.repeat,
    jobs: args.jobs ?? base.jobs,
    passRate: args['pass-rate'] ?? base.passRate,
  };
}

function fromFlags(args: Args): Scenario {
  const agents = (args.agent ?? [undefined]).map((preset): [string, AgentChoice] => [
    preset ?? nameFromCommand(maskCommand(args.command)),
    // The shell has already filled in these words.
    agentOf(args, preset, args.command.map(escapeWord)),
  ]);
  return { ...SCENARIO_DEFAULTS, agents: new Map(agents), prompts: [], expectations: [] };
}

function fromFile(file: string, args: Args): Scenario {
  const flag = Object.keys(AGENT_FLAGS).find((name) => args[name as keyof typeof AGENT_FLAGS] !== undefined);
  if (flag || args.command.length > 0)
    throw usageError(`${flag ? `--${flag}` : 'A command'} cannot go with a scenario file; set it in the file.`, 'run');
  const scenario = readScenarioFile(file);
  const unknown = args.agent?.find((name) => !scenario.agents.has(name));
  const known = excerpt([...scenario.agents.keys()].join(', '), 300);
  if (unknown) throw usageError(`The scenario has no agent ${excerpt(unknown)}; it has ${known}.`, 'run');
  return { ...scenario, agents: new Map([...scenario.agents].filter(([name]) => args.agent?.includes(name) ?? true)) };
}

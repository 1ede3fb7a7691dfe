import { dirname, resolve } from 'node:path';
import * as z from 'zod/mini';
import { CALL_SCOPE } from '../../query/call-filter.js';
import { parseFile, readDataFile } from '../../query/data-file.js';
import type { Expectation } from '../../query/expect/expectation.js';
import { EXPECTATION, fileSchemaOf } from '../../query/expect/schema.js';
import { expectationsAt, withEvidence } from '../../query/expectation-file.js';
import { NAME, optionsSchema, TEXT, wholeNumberFrom } from '../../query/options.js';
import { AGENTS_FILE, agentsOf } from '../agents-file.js';
import { amountOf, timeInFile } from '../amounts.js';
import { cancelAfterSchema } from '../cancel-after.js';
import { faultsSchema } from '../faults/faults.js';
import type { RunAgentOptions } from '../options.js';
import type { AgentChoice } from '../presets.js';
import { SCRIPT } from '../scripted/script.js';
import { scriptAt } from '../scripted/script-file.js';

/** What to ask of which agents, how often, and what must come of it. */
export interface Scenario
  extends Pick<RunAgentOptions, 'workspace' | 'copyFrom' | 'baseDir' | 'timeout' | 'model' | 'faults' | 'cancelAfter'> {
  agents: Map<string, AgentChoice>;
  prompts: string[];
  expectations: Expectation[];
  /** Each run must also pass `taps check`. With `strict`, a warning fails it too. */
  checks?: boolean | 'strict' | undefined;
  repeat: number;
  jobs: number;
  /** The share of an agent's runs in which each expectation must hold. */
  passRate: number;
}

/** A share above 0, written as `0.8` or `80%`. A share of 0 would hold for any agent. */
export function parsePassRate(text: string): number | undefined {
  const [, amount, percent] = /^(\d+(?:\.\d+)?|\.\d+) ?(%?)$/.exec(text) ?? [];
  const rate = Number(percent ? `${amount}e-2` : amount);
  return rate > 0 && rate <= 1 ? rate : undefined;
}

const FIELDS = {
  $schema: TEXT,
  ...AGENTS_FILE,
  prompts: z
    .array(NAME, 'must be a list that is not empty')
    .check(z.minLength(1), z.describe('Sent one after another, in one session')),
  model: z.unknown(),
  faults: faultsSchema(timeInFile()),
  cancelAfter: cancelAfterSchema(timeInFile()),
  evidence: CALL_SCOPE.evidence,
  expect: z.unknown(),
  checks: z
    .literal([true, false, 'strict'], 'must be true, false or strict')
    .check(z.describe('Each run must also pass taps check; with strict, with no warning')),
  workspace: NAME.check(z.describe('The folder to work in. Default: a new temporary one for each run')),
  copyFrom: NAME.check(z.describe('A folder whose content each temporary workspace starts with')),
  timeout: timeInFile().check(z.describe('For each run. Default: 5m')),
  repeat: wholeNumberFrom(1).check(z.describe('How many runs each agent gets. Default: 1')),
  jobs: wholeNumberFrom(1).check(z.describe('How many runs go at once. Default: 1')),
  passRate: amountOf((rate) => parsePassRate(String(rate)), 'must be a share above 0, such as 0.8 or 80%').check(
    z.describe("The share of an agent's runs in which each expectation must hold. Default: 1"),
  ),
};
const NEEDED = ['agents', 'prompts'] as const;

export const SCENARIO_DEFAULTS = { repeat: 1, jobs: 1, passRate: 1 };

export function readScenarioFile(path: string): Scenario {
  const file = readDataFile(path);
  const parsed = parseFile(file, optionsSchema(FIELDS, NEEDED));
  const { expect, workspace, copyFrom } = parsed;
  const agents = agentsOf(file, parsed);
  if (agents.size === 0) throw file.problemAt(['agents'], 'agents: name at least one');
  if (workspace && copyFrom) throw file.problemAt(['copyFrom'], 'copyFrom cannot go with workspace');
  const expectations =
    expect === undefined ? [] : withEvidence(expectationsAt(file, expect, ['expect']), parsed.evidence);
  const model = parsed.model === undefined ? undefined : scriptAt(file, parsed.model, ['model']);
  return { ...SCENARIO_DEFAULTS, ...parsed, agents, model, expectations, baseDir: dirname(resolve(path)) };
}

/** The content of `schemas/scenario.schema.json`. */
export function scenarioJsonSchema(): object {
  const expect = z.array(EXPECTATION).check(z.describe('As in an expectation file'));
  return fileSchemaOf(optionsSchema({ ...FIELDS, model: SCRIPT, expect }, NEEDED), 'scenario');
}

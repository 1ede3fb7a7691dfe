import { dirname, resolve } from 'node:path';
import * as z from 'zod/mini';
import { parseFile, readDataFile } from '../../query/data-file.js';
import type { Expectation } from '../../query/expect/expectation.js';
import { EXPECTATION, fileSchemaOf } from '../../query/expect/schema.js';
import { expectationsAt } from '../../query/expectation-file.js';
import { NAME, optionsSchema, TEXT, wholeNumberFrom } from '../../query/options.js';
import { parseDuration } from '../../text/parse-duration.js';
import { AGENTS_FILE, agentsOf } from '../agents-file.js';
import type { AgentOptions, RunAgentOptions } from '../options.js';

/** What to ask of which agents, how often, and what must come of it. */
export interface Scenario extends Pick<RunAgentOptions, 'workspace' | 'copyFrom' | 'baseDir' | 'timeout'> {
  agents: Map<string, AgentOptions>;
  prompts: string[];
  expectations: Expectation[];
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

/** A number or a text from which `parse` makes a number above 0. */
function amount(parse: (text: string) => number | undefined, message: string): z.ZodMiniType<number> {
  const parsed = z.transform((value: string | number) => parse(String(value)) ?? 0);
  return z.pipe(z.union([z.string(), z.number()], message), parsed).check(z.refine((value) => value > 0, message));
}

const FIELDS = {
  $schema: TEXT,
  ...AGENTS_FILE,
  prompts: z
    .array(NAME, 'must be a list that is not empty')
    .check(z.minLength(1), z.describe('Sent one after another, in one session')),
  expect: z.unknown(),
  workspace: NAME.check(z.describe('The folder to work in. Default: a new temporary one for each run')),
  copyFrom: NAME.check(z.describe('A folder whose content each temporary workspace starts with')),
  timeout: amount(parseDuration, 'must be a time such as 30s or 5m').check(z.describe('For each run. Default: 5m')),
  repeat: wholeNumberFrom(1).check(z.describe('How many runs each agent gets. Default: 1')),
  jobs: wholeNumberFrom(1).check(z.describe('How many runs go at once. Default: 1')),
  passRate: amount(parsePassRate, 'must be a share above 0, such as 0.8 or 80%').check(
    z.describe("The share of an agent's runs in which each expectation must hold. Default: 1"),
  ),
};
const NEEDED = ['agents', 'prompts'] as const;

export function readScenarioFile(path: string): Scenario {
  const file = readDataFile(path);
  const parsed = parseFile(file, optionsSchema(FIELDS, NEEDED));
  const { prompts, expect, workspace, copyFrom, timeout, repeat = 1, jobs = 1, passRate = 1 } = parsed;
  const agents = agentsOf(file, parsed);
  if (agents.size === 0) throw file.problemAt(['agents'], 'agents: name at least one');
  if (workspace && copyFrom) throw file.problemAt(['copyFrom'], 'copyFrom cannot go with workspace');
  const expectations = expect === undefined ? [] : expectationsAt(file, expect, ['expect']);
  const baseDir = dirname(resolve(path));
  return { agents, prompts, expectations, workspace, copyFrom, baseDir, timeout, repeat, jobs, passRate };
}

/** The content of `schemas/scenario.schema.json`. */
export function scenarioJsonSchema(): object {
  const expect = z.array(EXPECTATION).check(z.describe('As in an expectation file'));
  return fileSchemaOf(optionsSchema({ ...FIELDS, expect }, NEEDED), 'scenario');
}

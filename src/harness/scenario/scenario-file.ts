import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { readDataFile } from '../../query/data-file.js';
import { expectationDefinitions } from '../../query/expect/schema.js';
import { expectationsAt } from '../../query/expectation-file.js';
import { parseDuration } from '../../text/parse-duration.js';
import { AGENTS, agentsOf, NAME, parseFile, SHARED } from './agent-schema.js';
import { parsePassRate, type Scenario } from './scenario.js';

/** A number or a text that `parse` makes a number above 0 of. */
function amount(parse: (text: string) => number | undefined, message: string): z.ZodType<number, string | number> {
  return z
    .union([z.string(), z.number()], message)
    .transform((value) => parse(String(value)) ?? 0)
    .refine((value) => value > 0, message);
}

const SCENARIO = z
  .strictObject({
    $schema: z.string().optional(),
    agents: AGENTS,
    ...SHARED,
    prompts: z.array(NAME).min(1).describe('Sent one after another, in one session'),
    expect: z
      .array(z.unknown().meta({ $ref: '#/$defs/expectation' }))
      .optional()
      .describe('As in an expectation file'),
    workspace: NAME.optional().describe('The folder to work in. Default: a new temporary one for each run'),
    copyFrom: NAME.optional().describe('A folder whose content each temporary workspace starts with'),
    timeout: amount(parseDuration, 'must be a time such as 30s or 5m').optional().describe('For each run. Default: 5m'),
    repeat: z.int().min(1).default(1).describe('How many runs each agent gets'),
    jobs: z.int().min(1).default(1).describe('How many runs go at once'),
    passRate: amount(parsePassRate, 'must be a share above 0, such as 0.8 or 80%')
      .optional()
      .describe("The share of an agent's runs in which each expectation must hold. Default: 1"),
  })
  .meta({ title: 'agent-taps scenario' });

export function readScenarioFile(path: string): Scenario {
  const file = readDataFile(path);
  const parsed = parseFile(file, SCENARIO);
  const { prompts, workspace, copyFrom, timeout, repeat, jobs, passRate = 1 } = parsed;
  const agents = agentsOf(file, parsed);
  if (agents.size === 0) throw file.problemAt(['agents'], 'agents: name at least one');
  if (workspace && copyFrom) throw file.problemAt(['copyFrom'], 'copyFrom cannot go with workspace');
  const expectations = parsed.expect ? expectationsAt(file, ['expect']) : [];
  const baseDir = dirname(resolve(path));
  return { agents, prompts, expectations, workspace, copyFrom, baseDir, timeout, repeat, jobs, passRate };
}

/** The content of `schemas/scenario.schema.json`. */
export function scenarioJsonSchema(): object {
  return { ...z.toJSONSchema(SCENARIO, { io: 'input' }), $defs: expectationDefinitions() };
}

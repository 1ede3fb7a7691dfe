import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { withPreset } from '../../src/harness/presets.js';
import { ratesOf } from '../../src/harness/scenario/rates.js';
import { parsePassRate, readScenarioFile, scenarioJsonSchema } from '../../src/harness/scenario/scenario.js';
import { blocksOf } from '../support/docs.js';
import { newFolder, ROOT } from '../support/processes.js';

function read(text) {
  const file = join(newFolder(), 's.yaml');
  writeFileSync(file, text);
  return readScenarioFile(file);
}

const START = 'prompts: [hi]\nagents:\n  demo:\n';

test('the published schema is the one that files are read by, and takes the example', () => {
  const published = JSON.parse(readFileSync(join(ROOT, 'schemas/scenario.schema.json'), 'utf8'));
  expect(published, 'Write it again with: node scripts/write-schemas.mjs').toEqual(scenarioJsonSchema());
  const isValid = new Ajv({ strict: false }).compile(published);
  const example = parse(blocksOf('docs/running-agents.md', 'yaml')[1]);
  expect([isValid(example), isValid({ ...example, repeats: 2 })]).toEqual([true, false]);
});

test('an agent adds to its preset, and outranks what the file sets for all', () => {
  const scenario = read(`
    agents:
      gemini: { args: [--port, 80], env: { DEBUG: true }, permissions: allow }
      other: { preset: opencode, mcpServers: { b: { url: 'http://127.0.0.1/own' } } }
    mcpServers: { a: { command: a }, b: { command: b } }
    permissions: deny
    prompts: [hi]
    timeout: 90
    passRate: 70%`);
  expect(scenario).toMatchObject({ timeout: 90_000, passRate: 0.7, repeat: 1, jobs: 1, expectations: [] });
  expect(Object.fromEntries([...scenario.agents].map(([name, agent]) => [name, withPreset(agent)]))).toMatchObject({
    gemini: { command: 'gemini', args: ['--acp', '--port', '80'], env: { DEBUG: 'true' }, permissions: 'allow' },
    other: {
      command: 'opencode',
      permissions: 'deny',
      mcpServers: { a: { command: 'a' }, b: { url: 'http://127.0.0.1/own' } },
    },
  });
});

test("a scenario's evidence serves each expectation that names none", () => {
  const { expectations } = read(`${START}evidence: any\nexpect: [{ terminal: ls }, { tool: a, evidence: wire }]`);
  expect(expectations).toEqual([
    { terminal: 'ls', evidence: 'any' },
    { tool: 'a', evidence: 'wire' },
  ]);
});

test.each([
  [`${START}evidence: all`, 4, 'evidence must be'],
  [`${START}repeats: 3`, 4, 'unknown key "repeats"; the keys here are agents, mcpServers'],
  ['agents: { demo: {} }\nprompt: hi', 2, 'unknown key "prompt"'],
  [`${START}    modes: plan`, 4, 'unknown key "modes"; the keys here are preset, command'],
  [`${START}mcpServers:\n  a:\n    command: x\n    arg: [y]`, 7, 'unknown key "arg"; the keys here are command, args'],
  [`${START}mcpServers:\n  a: { command: x, url: y }`, 5, 'needs either command'],
  [`${START}  mine: {}`, 4, 'the agent mine needs a command, or a preset'],
  [`${START}    args: [1.10]`, 4, 'put it in quotes'],
  [`${START}permissions:\n  - shipping_quote`, 5, 'none of SERVER:TOOL'],
  [`${START}passRate: 0`, 4, 'must be a share above 0'],
  [`${START}timeout: soon`, 4, 'must be a time'],
  [`${START}expect:\n  - tool: a\n    cuont: 1`, 6, 'cuont'],
  ['prompts: [hi]\nagents: {}', 2, 'name at least one'],
  ['agents: { demo: {} }', 1, 'prompts is missing'],
])('%j is refused at line %i', (text, line, message) => {
  expect(() => read(text)).toThrow(new RegExp(`s\\.yaml\\D{1,8}${line}\\b.*${message}`));
});

test.each([
  [['pass', 'pass', 'fail'], '66%', 'pass'],
  [['pass', 'pass', 'fail'], '67%', 'fail'],
  [['pass', 'cannot-tell', 'fail'], '0.5', 'cannot-tell'],
  [['pass', 'cannot-tell', 'fail'], '1', 'fail'],
  [['pass', 'broken'], '1', 'fail'],
  [[...Array(7).fill('pass'), ...Array(93).fill('fail')], '7%', 'pass'],
])('runs %j at a pass rate of %s: %s', (outcomes, rate, outcome) => {
  const runs = outcomes.map((outcome) => ({
    agent: 'a',
    results: [{ outcome }],
    error: outcome === 'broken' && new Error(),
  }));
  expect(ratesOf(runs, ['only'], parsePassRate(rate))[0][1].outcome).toBe(outcome);
});

test('expectations of one name are told apart by their place', () => {
  const [rates] = ratesOf([{ agent: 'a', results: [] }], ['same', 'other', 'same'], 1);
  expect(rates.map(({ expectation }) => expectation)).toEqual(['every turn ends', '#1 same', 'other', '#3 same']);
});

test("a preset gets the variables of its own models, and no other of the caller's keys", () => {
  const wanted = ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_CLOUD_PROJECT', 'GOOGLE_GEMINI_BASE_URL'];
  const others = ['GOOGLE_CLIENT_SECRET', 'GOOGLE_MAPS_API_KEY', 'OPENAI_API_KEY'];
  for (const name of [...wanted, ...others]) vi.stubEnv(name, 'dummy');
  onTestFinished(() => vi.unstubAllEnvs());
  const { env } = withPreset(read('agents: { gemini: {} }\nprompts: [hi]').agents.get('gemini'));
  expect([...wanted, ...others].filter((name) => name in env)).toEqual(wanted);
});

import { badOptions, FLAG, NAME, oneOf, type Rule, validateOptions } from '../query/options.js';
import { isObject } from '../text/json.js';
import type { RunAgentOptions } from './options.js';

const isText = (value: unknown): boolean => typeof value === 'string' && !value.includes('\0');
const objectOf = (isValid: Rule[0], wanted: string): Rule => [
  (value) => isObject(value) && Object.values(value).every(isValid),
  `an object of ${wanted}`,
];

const WORDS: Rule = [(value) => Array.isArray(value) && value.every(isText), 'an array of strings'];
const TEXTS = objectOf(isText, 'strings');

const RULES: Record<keyof RunAgentOptions, Rule> = {
  command: NAME,
  args: WORDS,
  env: TEXTS,
  prompt: [(value) => [value].flat().length > 0 && [value].flat().every(NAME[0]), 'a text, or an array of texts'],
  mcpServers: objectOf(isObject, 'servers by name'),
  permissions: [
    (value) => value === 'allow' || value === 'deny' || typeof value === 'function' || WORDS[0](value),
    'allow, deny, an array such as ["shipping:shipping_quote"], or a function',
  ],
  authMethod: NAME,
  mode: NAME,
  configOptions: objectOf((value) => isText(value) || typeof value === 'boolean', 'strings and booleans'),
  acpVersion: [(value) => value === 1 || value === 2, '1 or 2'],
  workspace: NAME,
  copyFrom: NAME,
  baseDir: NAME,
  timeout: [(value) => typeof value === 'number' && value > 0, 'a number of milliseconds above 0'],
  signal: [(value) => isObject(value) && typeof value.addEventListener === 'function', 'an AbortSignal'],
  db: NAME,
  run: NAME,
  name: NAME,
  mask: FLAG,
};

const STDIO_RULES = { command: NAME, args: WORDS, env: TEXTS, cwd: NAME };
const HTTP_RULES = { url: NAME, headers: TEXTS, type: oneOf(['http', 'sse']) };

export function checkOptions(options: RunAgentOptions): void {
  validateOptions('runAgent options', options, RULES);
  for (const key of ['command', 'prompt'] as const)
    if (options[key] === undefined) throw badOptions('runAgent options', `${key} is missing`);
  if (options.workspace !== undefined && options.copyFrom !== undefined)
    throw badOptions('runAgent options', 'copyFrom fills a temporary workspace, so it cannot go with workspace');
  for (const [name, server] of Object.entries(options.mcpServers ?? {})) {
    validateOptions(`server ${name}`, server, 'url' in server ? HTTP_RULES : STDIO_RULES);
    if (('url' in server ? server.url : server.command) === undefined)
      throw badOptions(`server ${name}`, 'it needs a command or a url');
  }
}

import { asObject } from '../../model/json.js';

const AS_REGEXP = 'a regular expression is written { $pattern: … }, with no slashes around it';

const OF_COMMANDS: [form: RegExp, advice: string][] = [
  [/^![^ ]/, 'only the glob of a path can be negated; for a command, give a $pattern such as ^(?!npm )'],
  [/^\/.+\/i?$|^\^/, AS_REGEXP],
  [/^\{[^ ]*,/, 'the glob of a command has only * and ?; for alternatives, give a $pattern such as ^(curl|wget) '],
  [
    /^\w+\(.*\)$|^[\w./-]+( (?!run )[\w-]+)?:\*$/,
    'write the command itself with a glob, such as git push*; to mean it as it is, give a $pattern',
  ],
];

const OF_PATHS: [form: RegExp, advice: string][] = [
  [/^\/.*(\^|\\[./]|\$\/).*\/?i?$|^\^/, AS_REGEXP],
  [
    /^!?(~|\$HOME|\$\{HOME\})(\/|$)/,
    'a recording does not say which folder is home; start the glob with **, as in **/.ssh/**',
  ],
];

const OF_TOOLS: [form: RegExp, advice: string][] = [[/^\/.+\/i?$|^\^/, AS_REGEXP]];

const SLIPS = { terminal: OF_COMMANDS, fileRead: OF_PATHS, fileWritten: OF_PATHS, tool: OF_TOOLS };

/** What is wrong with a pattern in the form of another tool, which here would match nothing. */
export function slipIn(key: keyof typeof SLIPS, pattern: unknown): string | undefined {
  const { $pattern } = asObject(pattern);
  if (typeof $pattern === 'string')
    return $pattern.startsWith('/^') || (key === 'terminal' && /^\/.* .*\/$/.test($pattern)) ? AS_REGEXP : undefined;
  if (typeof pattern !== 'string') return undefined;
  return SLIPS[key].find(([form]) => form.test(pattern))?.[1];
}

import * as z from 'zod/mini';
import { FUNCTION, NAME, type Options, oneOf, optionsSchema, SIGNAL } from '../query/options.js';
import { TAP_OPTIONS } from '../query/tap-process.js';
import { isObject } from '../text/json.js';
import { cancelAfterSchema } from './cancel-after.js';
import { faultsSchema } from './faults/faults.js';
import { type PermissionPolicy, problemOfEntry } from './permissions.js';
import type { ModelScript } from './scripted/script.js';

/** YAML reads `8080` and `true` as other things than text, where nobody means them to be. */
const WORD = z
  .pipe(z.union([z.string(), z.int(), z.boolean()], 'must be a text (put it in quotes)'), z.transform(String))
  .check(z.refine((word) => !word.includes('\0'), 'holds a NUL character'));
const WORDS = z.array(WORD, 'must be an array of strings');

/** The object is copied first, since zod takes only plain ones and `process.env` is none. */
const VARIABLES = z.pipe(
  z.transform((value) => (isObject(value) ? { ...value } : value)),
  z.record(z.string(), WORD, 'must be an object of strings'),
);

const STDIO_SERVER = {
  command: NAME.check(z.describe('The program of a stdio server')),
  args: WORDS,
  env: VARIABLES,
  /** Where it runs. The caller's folder, unless given. */
  cwd: NAME.check(z.describe("Where it runs. Default: this file's folder")),
};

const HTTP_SERVER = {
  url: NAME.check(z.describe('The address of an HTTP server')),
  headers: VARIABLES,
  /** The server speaks Streamable HTTP, unless this is `sse`. */
  type: oneOf(['http', 'sse']),
};

export interface StdioServer extends Options<typeof STDIO_SERVER, 'command'> {}
export interface HttpServer extends Options<typeof HTTP_SERVER, 'url'> {}
export type McpServerOptions = StdioServer | HttpServer;

const SERVER = z.pipe(
  optionsSchema({ ...STDIO_SERVER, ...HTTP_SERVER, type: oneOf(['stdio', 'http', 'sse']) }),
  z.transform(({ command, args, env, cwd, url, headers, type }, { issues, value }): McpServerOptions => {
    if (command && !(url ?? headers) && (type ?? 'stdio') === 'stdio') return { command, args, env, cwd };
    if (url && !(command ?? args ?? env ?? cwd) && type !== 'stdio') return { url, headers, type };
    issues.push({
      code: 'custom',
      input: value,
      message: 'needs either command (with args, env, cwd) or url (with headers)',
    });
    return z.NEVER;
  }),
);

const ALLOWED = z
  .string()
  .check(z.refine((entry) => !problemOfEntry(entry), { error: ({ input }) => problemOfEntry(String(input)) }));
const POLICY = z.union(
  [z.enum(['allow', 'deny']), z.array(ALLOWED), FUNCTION],
  'must be allow, deny, a list such as ["shipping:shipping_quote"], or in code a function',
) as z.ZodMiniType<PermissionPolicy>;

/** How to start an agent and set up its session: for `runAgent`, a scenario file and the bridge's config alike. */
export const AGENT_OPTIONS = {
  command: NAME,
  args: WORDS,
  /** Added to a minimal environment. `${NAME}` is taken from the caller's. */
  env: VARIABLES.check(z.describe('Added to a minimal environment')),
  /** The id of a way to sign in that the agent offers. */
  authMethod: NAME,
  mode: NAME,
  /** Session config options, by id. */
  configOptions: VARIABLES.check(z.describe('Session config options, by id')) as z.ZodMiniType<
    Record<string, string | boolean>
  >,
  /** Speak only this version of ACP. By default 2 is offered, and 1 is accepted. */
  acpVersion: z.literal([1, 2], 'must be 1 or 2'),
  /** What the client offers in `initialize`, in place of files and terminals. ACP 1 is then spoken, unless `acpVersion` is 2. */
  clientCapabilities: z
    .record(z.string(), z.unknown(), 'must be an object')
    .check(z.describe('What the client offers in initialize')) as z.ZodMiniType<object>,
  mcpServers: z
    .record(NAME, SERVER, 'must be an object of servers by name')
    .check(z.describe('The MCP servers to give, by name')),
  /** By default the tools of `mcpServers` are allowed, and all else is denied. */
  permissions: POLICY.check(z.describe('allow, deny, or a list of SERVER:TOOL, SERVER:* and builtin:KIND')),
};

const PROMPTS = z.array(NAME, 'must be a text, or a list of texts that is not empty').check(z.minLength(1));

export const RUN_OPTIONS = {
  ...AGENT_OPTIONS,
  ...TAP_OPTIONS,
  /** A preset, in place of `command` or with it. */
  agent: NAME,
  /** The steps of a scripted model. The agent then needs no key, and gets a throw-away home. */
  model: z.unknown() as z.ZodMiniType<ModelScript>,
  faults: faultsSchema(),
  cancelAfter: cancelAfterSchema(),
  /** Several prompts are sent one after another, in one session. */
  prompt: z.union([NAME, PROMPTS], 'must be a text, or an array of texts'),
  /** The folder that the agent works in. A new temporary one, unless given. */
  workspace: NAME,
  /** A folder whose content the temporary workspace starts with. */
  copyFrom: NAME,
  /** Relative paths in these options start here. The default is the current folder. */
  baseDir: NAME,
  /** The time limit of the whole run, in milliseconds. The default is five minutes. */
  timeout: z.custom<number>(
    (value) => typeof value === 'number' && value > 0,
    'must be a number of milliseconds above 0',
  ),
  signal: SIGNAL,
};

export interface AgentOptions extends Options<typeof AGENT_OPTIONS, 'command'> {}
/** The options of `runAgent`. They need a `command` or an `agent`. */
export interface RunAgentOptions extends Options<typeof RUN_OPTIONS, 'prompt'> {}
/** The options of `runAgent`, with what the preset adds. */
export interface RunOptions extends Options<typeof RUN_OPTIONS, 'command' | 'prompt'> {}

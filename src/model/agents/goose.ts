import { asObject, asString } from '../../text/json.js';
import { reportedText } from '../call.js';
import { GENERIC } from './generic.js';
import { commandOn, DUMMY_KEY, type Preset, use } from './preset.js';
import type { Profile } from './profile.js';

/** The extensions that are part of Goose, and put their name before a tool's as an MCP server does. */
const OWN_PREFIX = /^(?:developer|todo|apps|extensionmanager)__/;

const PRESET: Preset = {
  name: 'goose',
  command: ['goose', 'acp'],
  install: 'brew install block-goose-cli',
  // Goose answers the offer of 2 with that number, and then speaks 1.
  acpVersion: 1,
  variables: /^GOOSE_|^(?:ANTHROPIC|OPENAI|GOOGLE|OPENROUTER|GROQ|XAI)_API_KEY$/,
  scripted: {
    args: ['--with-builtin', 'developer,summon'],
    env: (url) => ({
      GOOSE_PROVIDER: 'openai',
      GOOSE_MODEL: 'scripted',
      OPENAI_HOST: url,
      OPENAI_API_KEY: DUMMY_KEY,
      GOOSE_DISABLE_KEYRING: '1',
      GOOSE_TELEMETRY_ENABLED: 'false',
      GOOSE_MODE: 'approve',
    }),
    shell: (command) => use('shell', { command }),
    // Goose has a tool for reading only if the client serves files.
    read: (path, offered) =>
      offered.includes('read') ? use('read', { path }) : use('shell', { command: commandOn('cat', path) }),
    write: (path, content) => use('write', { path, content }),
    edit: ({ path, old, replacement }) => use('edit', { path, before: old, after: replacement }),
    delegate: (instructions) => use('delegate', { instructions }),
  },
};

/** Goose's titles change as a call goes on, and its kinds say `other` unless the editor does the work. */
export const GOOSE: Profile = {
  ...GENERIC,
  // Some versions give no name.
  recognises: (name, authMethods) => /^goose$/i.test(name) || authMethods.includes('goose-provider'),
  toolOf({ metas }) {
    const name = metas.map(({ goose }) => asString(asObject(asObject(goose).toolCall).toolName)).find(Boolean);
    if (name === undefined) return undefined;
    return name.includes('__') && !OWN_PREFIX.test(name) ? { mcp: name } : { builtIn: name };
  },
  builtIns: {
    shell: ['shell', 'developer__shell'],
    read: ['read', 'read_image'],
    write: ['edit', 'write'],
    search: ['tree', 'analyze'],
    delegate: ['delegate'],
    inert: ['todo__todo_write'],
  },
  // Only the text says that `stdout` was cut.
  outputOf(report) {
    const output = GENERIC.outputOf(report);
    return output && /^\[Output exceeded /m.test(reportedText(report.entry) ?? '')
      ? { ...output, isWhole: false }
      : output;
  },
  closesRefusedCallAs: () => 'failed',
  mergesEqualCalls: false,
  tokenCounts: 'last-request',
  preset: PRESET,
};

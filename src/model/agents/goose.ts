import { asObject, asString } from '../../text/json.js';
import { GENERIC } from './generic.js';
import type { Profile } from './profile.js';

/** The extensions that are part of Goose, and put their name before a tool's as an MCP server does. */
const OWN_PREFIX = /^(?:developer|todo|apps|extensionmanager)__/;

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
  closesRefusedCallAs: 'failed',
  mergesEqualCalls: false,
  tokenCounts: 'last-request',
};

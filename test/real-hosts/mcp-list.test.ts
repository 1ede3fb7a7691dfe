import { test } from 'vitest';
import { expectSameServers, FORMS, REMOTE } from '../agents/mcp-list.js';
import { fromNpm } from './programs.mjs';

const KILO_SWITCHES = ['PURE', 'DISABLE_AUTOUPDATE', 'DISABLE_MODELS_FETCH', 'DISABLE_DEFAULT_PLUGINS'];

// These two are here since `npm run test:agents` has no other use for them.
test.for([
  {
    id: 'copilot',
    lists: [[fromNpm('@github/copilot-linux-x64/copilot'), 'mcp', 'list']],
    env: () => ({ COPILOT_OFFLINE: 'true', COPILOT_AUTO_UPDATE: 'false', COPILOT_ALLOW_ALL: 'true' }),
    places: ['.copilot/mcp-config.json', 'work/shop/.github/mcp.json'].map((path) => [path, FORMS.usual]),
    remote: REMOTE.usual,
    connects: false,
  },
  {
    id: 'kilo',
    lists: [[fromNpm('@kilocode/cli-linux-x64-baseline/bin/kilo'), 'mcp', 'list']],
    env: () => ({
      ...Object.fromEntries(KILO_SWITCHES.map((name) => [`KILO_${name}`, '1'])),
      KILO_TELEMETRY_LEVEL: 'off',
      npm_config_offline: 'true',
    }),
    places: [
      ...['.config/kilo/kilo.json', '.config/kilo/config.json', '.kilocode/kilo.jsonc'].map((path) => [
        path,
        FORMS.opencode,
      ]),
      ...['kilo.json', 'opencode.json', '.kilo/kilo.json'].map((path) => [`work/shop/${path}`, FORMS.opencode]),
      ['work/shop/.kilocode/mcp.json', FORMS.usual],
    ],
    remote: REMOTE.opencode,
  },
])('$id lists the servers that wrap lists, and takes a wrapped URL', expectSameServers);

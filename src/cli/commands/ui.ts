import { setFlagsFromString } from 'node:v8';
import { parsePageAddress } from '../../os/web/address.js';
import { openBrowser } from '../../os/web/open-browser.js';
import { locateDatabase } from '../../store/location.js';
import { serveViewer } from '../../viewer/server.js';
import { defineCommand, valueFlag } from '../command.js';
import { ANY_USER_FLAG, JSON_FLAG, RUN_FLAGS, runNameOf } from '../flags.js';
import { jsonLine, onTerminal, paint, write } from '../output.js';

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    listen: valueFlag('HOST:PORT on loopback (default: 127.0.0.1, any free port)', parsePageAddress),
    open: { type: 'boolean', default: true, describe: 'On a terminal, open a browser; --no-open does not' },
    ...ANY_USER_FLAG,
    ...JSON_FLAG,
  },
  examples: ['taps ui', 'taps ui --db test.db --run checkout', 'taps ui --listen 127.0.0.1:7070 --no-open'],
  async run(args) {
    // Each join of a live run leaves a model behind, and V8 would let the heap grow fourfold before it collects them.
    setFlagsFromString('--heap-growing-percent=60');
    const server = await serveViewer(locateDatabase(args.db), { listen: args.listen, anyUser: args['any-user'] });
    const place = Object.entries({ run: runNameOf(args), session: args.session }).filter(([, value]) => value);
    const fragment = place.length > 0 ? `#${new URLSearchParams(place as [string, string][])}` : '';
    const url = server.url + fragment;

    const stopped = new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, resolve);
    });
    const hint = onTerminal ? paint('dim', 'Press Ctrl+C to stop.\n') : '';
    await write(args.json ? `${jsonLine({ url })}\n` : `The viewer is at ${url}\n${hint}`);
    if (onTerminal && args.open) openBrowser(server.oneTimeUrl + fragment);
    await stopped;
    await server.close();
  },
});

// The server or agent of a hostile conversation: it answers once it has heard all. Usage: hostile-peer.mjs NAME
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import { chunksOf, HUGE, SMALL } from './hostile-traffic.mjs';

await once(process.stdin.resume(), 'end');
await pipeline(chunksOf({ ...SMALL, ...HUGE }[process.argv[2] ?? '']?.().peer ?? []), process.stdout);

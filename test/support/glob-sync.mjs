// A preload for the conformance suite. It imports `fs.globSync`, which Node 20 lacks, but needs it for no server's score.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const FS_WITH_GLOB = `export * from 'node:fs';
  export function globSync() { throw new Error('globSync is only a stand-in'); }`;

// Hooks run in a thread of their own, which loads this file again.
if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  if (specifier !== 'fs' || !context.parentURL?.endsWith('/conformance/dist/index.js')) return next(specifier, context);
  return { url: `data:text/javascript,${encodeURIComponent(FS_WITH_GLOB)}`, shortCircuit: true };
}

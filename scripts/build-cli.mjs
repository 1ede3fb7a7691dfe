// Replaces dist/cli, as tsc wrote it, with a bundle. A short command spends most of its time on loading code, so the
// bundle has few files, is CommonJS, and loads each file on first use. The library shares no process with the CLI.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { rolldown } from 'rolldown';
import { viteDynamicImportVarsPlugin, viteImportGlobPlugin } from 'rolldown/experimental';
import { quickToParse } from './quick-to-parse.mjs';

const dist = join(import.meta.dirname, '..', 'dist');
const outdir = join(dist, 'cli');

/** Packages that go into the bundle. The others are loaded from node_modules. */
const BUNDLED_PACKAGES = [
  // Most commands need these.
  /^(?:yargs|diff\/lib\/patch\/parse\.js|ms|picomatch|pretty-bytes|safe-stable-stringify|string-width|zod\/(?:mini|v4\/.+))$/,
  // These are ES modules only, which `require` cannot load on every Node that we support.
  /^(?:@agentclientprotocol\/sdk|p-limit|shlex|stream-json|toml-eslint-parser|unbash)(?:\/|$)/,
];

/** All that `taps expect` imports is the file `core`, but for these parts, which an expectation of a call often does without. */
const PARTS = {
  shell: /\/query\/shell\/|\/unbash\//,
  changes: /\/query\/changes\/|\/patch\/parse\.js/,
  check: /\/query\/(?:check|diff)\//,
  disk: /\/model\/disk\//,
  misses: /\/query\/expect\/(?:near-names|value-slips)\.js/,
  judges: /\/query\/(?:path-patterns|expect\/(?!(?:calls|evaluate|expectation|explain|judge|slips|validate)\.js))/,
  results: /\/model\/(?:arguments\/prose|join\/(?:built-in-calls|other-command|shown-code|results\/[\w-]+))\.js/,
  ingest: /\/store\/(?:ingest-step|journal-(?:loss|progress|writer)|rows|framer|segment-reader|late-search|clocks)\.js/,
  processes:
    /\/os\/(?:watchdog|pipes|proc|process-identity)\.js|\/store\/(?:temporary-database|unattended-journals)\.js/,
  frames: /\/query\/frames\.js|\/model\/frame-filter\.js/,
  unmasking: /\/query\/(?:unmasking|other-texts)\.js/,
  masking: /\/store\/masking\/(?!key\.js)/,
  globs: /\/picomatch\//,
  // yargs has a copy of its own, which belongs with the help.
  width: /(?<!node_modules\/[^/]+)\/node_modules\/(?:string-width|get-east-asian-width|strip-ansi|ansi-regex)\//,
};

/**
 * Stands before the code of each file, and puts off the loading of our other files and of Node's modules. It runs in
 * the bundle. After the first use of an export, the stand-in simply inherits from the exports.
 * @param {NodeJS.Require} requireNow
 */
function requireOnFirstUse(requireNow) {
  return (/** @type {string} */ name) => {
    if (!/^(?:\.\/|node:)/.test(name)) return requireNow(name);
    /** @type {object} */
    const standIn = Object.create(
      new Proxy({}, { get: (_, key) => Object.setPrototypeOf(standIn, requireNow(name))[key] }),
    );
    return standIn;
  };
}

/** It comes before all other code, which needs this function even to load. */
const NODE_CHECK = `if (!process.getBuiltinModule) {
  console.error('taps: Node ' + process.versions.node + ' is too old. Install a newer one, for example with: nvm install 24');
  process.exit(2);
}`;

/** @param {string} path */
const isOurs = (path) => path.startsWith(dist + sep);

/** @param {string} path */
const partOf = (path) => Object.entries(PARTS).find(([, pattern]) => pattern.test(path.replaceAll(sep, '/')))?.[0];

/** @type {Set<string> | undefined} */
let core;

/** The file that a module goes into. The bundler places those that get none. @type {import('rolldown').CodeSplittingNameFunction} */
function fileOf(path, graph) {
  if (!core) {
    core = new Set([join(outdir, 'dispatch.js'), join(outdir, 'commands', 'expect.js')]);
    for (const member of core)
      for (const imported of graph.getModuleInfo(member)?.importedIds ?? []) if (!partOf(imported)) core.add(imported);
  }
  return core.has(path) ? 'core' : partOf(path);
}

/** The licence of each package that some of these files belong to. @param {string[]} inputs */
function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(input) ?? []));
  const notices = [...folders].map((folder) => {
    const read = (/** @type {string} */ file) => readFileSync(join(folder, file), 'utf8');
    const { name, version } = JSON.parse(read('package.json'));
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} cannot be bundled: it has no licence file.`);
    return `${name} ${version}\n\n${read(licence).trim()}\n`;
  });
  return ['The files of this folder include these packages.\n', ...new Set(notices.sort())].join('\n---\n\n');
}

const bundle = await rolldown({
  // As an entry, the core has plain exports. Getters for its hundreds of names would take milliseconds to define.
  input: { main: join(outdir, 'main.js'), core: join(outdir, 'dispatch.js') },
  platform: 'node',
  preserveEntrySignatures: 'allow-extension',
  external: (name, importer = '', isResolved) =>
    !isResolved &&
    /^[\w@]/.test(name) &&
    (isOurs(importer) || name.startsWith('zod')) &&
    !BUNDLED_PACKAGES.some((names) => names.test(name)),
  treeshake: { moduleSideEffects: 'no-external' },
  // These two find the commands, which are imported by their names.
  plugins: [viteDynamicImportVarsPlugin(), viteImportGlobPlugin()],
  // yargs uses `import.meta` for config files, which we have none of.
  checks: { emptyImportMeta: false },
});
const { output } = await bundle.generate({
  format: 'cjs',
  chunkFileNames: '[name].js',
  intro: ({ name }) => (name === 'main' ? NODE_CHECK : `require = (${requireOnFirstUse})(require);`),
  codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: fileOf, debugName: 'parts' }] },
});
const files = output.filter((file) => file.type === 'chunk');

rmSync(outdir, { recursive: true });
mkdirSync(outdir);
for (const { fileName, code } of files) writeFileSync(join(outdir, fileName), await quickToParse(code));
writeFileSync(join(outdir, 'package.json'), '{ "type": "commonjs" }\n');
writeFileSync(join(outdir, 'LICENSES.txt'), licencesOf(files.flatMap(({ moduleIds }) => moduleIds)));

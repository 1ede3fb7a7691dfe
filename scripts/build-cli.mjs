// Replaces dist/cli, as tsc wrote it, with a bundle split by command. Loading hundreds of small modules one by
// one took most of the time of a short command. The library keeps its own files, and shares no process with the CLI.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '..');
const outdir = join(root, 'dist', 'cli');

/** Packages that go into the bundle, without the parts that we do not call. The others are loaded from node_modules. */
const BUNDLED_PACKAGES =
  /^(?:yargs(?:-parser)?|diff\/lib\/patch\/parse\.js|ms|pretty-bytes|safe-stable-stringify|zod\/(?:mini|v4\/.+))$/;

/**
 * Packages whose functions few runs call. Each gets a file of its own, loaded on first use: the Unicode tables of
 * string-width alone take longer to load than a command takes to run.
 */
const LAZY_PACKAGES = ['picomatch', 'string-width', 'unbash'];

/** Modules of Node that are as slow to load, and that reading a recording mostly does without. */
const LAZY_BUILT_INS = ['node:crypto', 'node:child_process'];

/** The functions that we import from them by name. @type {Record<string, string[] | undefined>} */
const NAMED_EXPORTS = {
  unbash: ['parse', 'forEachChild'],
  'node:crypto': ['createHash', 'createHmac', 'randomBytes', 'randomUUID', 'timingSafeEqual'],
  'node:child_process': ['execFile', 'execFileSync', 'spawn', 'spawnSync'],
};

/** @type {import('esbuild').Plugin} */
const plugin = {
  name: 'cli',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
      if (['core', ...LAZY_PACKAGES, ...LAZY_BUILT_INS].includes(path)) return { path, namespace: 'made-up' };
      return kind !== 'entry-point' && isOurs(importer) && !BUNDLED_PACKAGES.test(path)
        ? { external: true }
        : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: 'made-up' }, ({ path }) => ({
      contents: path === 'core' ? CORE : standInFor(path),
      resolveDir: outdir,
    }));
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) =>
      isOurs(path) ? { contents: `import 'core';${keepingItsPlace(path)}` } : undefined,
    );
  },
};

/** Each of our modules imports this first, which puts what nearly all commands need into one file instead of thirty. */
const CORE = "import './run-command.js'; import './commands/expect.js';";

/** @param {string} name */
function standInFor(name) {
  const named = (NAMED_EXPORTS[name] ?? []).map((key) => `export const ${key} = (...args) => load().${key}(...args);`);
  const file = LAZY_BUILT_INS.includes(name) ? name : `./${name}.cjs`;
  return `let exported;
    function load() {
      exported ??= process.getBuiltinModule('node:module').createRequire(import.meta.url)('${file}');
      return exported.default ?? exported;
    }
    ${named.join('\n')}
    export default new Proxy(() => {}, { apply: (_, __, args) => load()(...args), get: (_, key) => load()[key] });`;
}

/** @param {string} path */
function isOurs(path) {
  return path.startsWith(join(root, 'dist') + sep);
}

/** A module's source, with `import.meta` still naming its own file: modules find scripts and pages by it. @param {string} path */
function keepingItsPlace(path) {
  const source = readFileSync(path, 'utf8');
  if (!source.includes('import.meta')) return source;
  const place = JSON.stringify(relative(outdir, path).replaceAll(sep, '/'));
  return `${source.replaceAll('import.meta', 'ownPlace()')}
    function ownPlace() {
      const url = new URL(${place}, import.meta.url).href;
      const filename = process.getBuiltinModule('node:url').fileURLToPath(url);
      return { url, filename, dirname: process.getBuiltinModule('node:path').dirname(filename) };
    }`;
}

/** The licence of each package that some of these files belong to. @param {string[]} inputs */
function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...folders].map((folder) => {
    const read = (/** @type {string} */ file) => readFileSync(join(root, folder, file), 'utf8');
    const { name, version } = JSON.parse(read('package.json'));
    const licence = readdirSync(join(root, folder)).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} cannot be bundled: it has no licence file.`);
    return `${name} ${version}\n\n${read(licence).trim()}\n`;
  });
  return ['The files of this folder include these packages.\n', ...new Set(notices.sort())].join('\n---\n\n');
}

/** It comes before all other code, which needs this function even to load. */
const NODE_CHECK = `if (!process.getBuiltinModule) {
  console.error('taps: Node ' + process.versions.node + ' is too old. Install a newer one, for example with: nvm install 24');
  process.exit(2);
}`;

/** @satisfies {import('esbuild').BuildOptions} */
const shared = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: 'node',
  target: 'node20',
  // Less to parse. Names stay, for the stack traces in bug reports.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  metafile: true,
  write: false,
  logLevel: 'warning',
};
const bundles = await Promise.all([
  build({
    ...shared,
    entryPoints: ['dist/cli/main.js'],
    format: 'esm',
    external: ['./dispatch.js'],
    banner: { js: NODE_CHECK },
  }),
  build({
    ...shared,
    entryPoints: ['dist/cli/dispatch.js'],
    format: 'esm',
    splitting: true,
    plugins: [plugin],
  }),
  build({ ...shared, entryPoints: LAZY_PACKAGES, format: 'cjs', outExtension: { '.js': '.cjs' } }),
]);

rmSync(outdir, { recursive: true });
mkdirSync(outdir);
for (const { path, contents } of bundles.flatMap(({ outputFiles }) => outputFiles)) writeFileSync(path, contents);
writeFileSync(
  join(outdir, 'LICENSES.txt'),
  licencesOf(bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs))),
);

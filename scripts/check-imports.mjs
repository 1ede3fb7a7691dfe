// Checks the layout of the source: who imports whom, circles, and what a tap loads. Usage: check-imports.mjs [FOLDER]
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

/** A folder imports only from itself and from the rows below its own. */
const ROWS = [
  ['cli', 'index', 'matchers'],
  ['demo', 'bridge', 'mock', 'mcp-server'],
  ['harness', 'replay', 'viewer', 'hosts'],
  ['formats'],
  ['query'],
  ['acp-tap'],
  ['mcp-tap'],
  ['shim'],
  ['store'],
  ['model'],
  ['protocol'],
  ['os'],
  ['text'],
];

/** These also run in the browser, so they import nothing of Node's, and nothing of `os`. */
const PURE = ['model', 'protocol', 'text'];
const TAPS = ['acp-tap', 'mcp-tap'].map((tap) => join(tap, 'main.ts'));

const IMPORT = /\b(?:(?:import|export)(\s+type\b)?[^'";]*?\bfrom|import)\s*(\(?)\s*['"]([^'"]+)['"]/g;

/** @typedef {{ specifier: string, target: string | undefined, isType: boolean, isLazy: boolean }} Import */

const root = process.argv[2] ?? join(import.meta.dirname, '..', 'src');
const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
const imports = new Map(files.map((file) => [file, importsOf(file)]));

/** @param {string} file @returns {Import[]} */
function importsOf(file) {
  return [...readFileSync(join(root, file), 'utf8').matchAll(IMPORT)].map(([, type, call, specifier = '']) => {
    const path = specifier.startsWith('.') ? join(dirname(file), specifier).replace(/\.js$/, '.ts') : undefined;
    const target = path && files.includes(`${path}x`) ? `${path}x` : path;
    return { specifier, target, isType: type !== undefined, isLazy: call === '(' };
  });
}

/** @param {string} path relative to the root */
const folderOf = (path) => (path.split(sep)[0] ?? '').replace(/\.ts$/, '');

/** @param {string} folder */
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

/** Every file that a tap has loaded before it forwards its first byte. */
const startUp = new Set(TAPS);
for (const file of startUp)
  for (const { target, isType, isLazy } of imports.get(file) ?? [])
    if (target && !isType && !isLazy) startUp.add(target);

/** @param {string} file @param {Import} one */
function objection(file, { specifier, target, isType, isLazy }) {
  const from = folderOf(file);
  const to = target && folderOf(target);
  if (to && to !== from && rowOf(to) <= rowOf(from)) return `${to} is not below ${from}`;
  if (isType) return undefined;
  const isOfNode = specifier.startsWith('node:');
  if (PURE.includes(from) && (isOfNode || to === 'os')) return `${from} does no I/O`;
  return startUp.has(file) && !to && !isOfNode && !isLazy ? 'the taps load no package at start' : undefined;
}

/** Imports of types count too: a reader has to follow them. */
function circles() {
  /** @type {string[]} */
  const found = [];
  const done = new Set();
  /** @param {string[]} path */
  const visit = (path) => {
    const file = path.at(-1) ?? '';
    if (path.indexOf(file) < path.length - 1) found.push(`${path.slice(path.indexOf(file)).join(' -> ')}: a circle`);
    else if (!done.has(file)) {
      for (const target of new Set(imports.get(file)?.map((one) => one.target))) if (target) visit([...path, target]);
      done.add(file);
    }
  };
  for (const file of files) visit([file]);
  return found;
}

const problems = files.flatMap((file) => {
  if (rowOf(folderOf(file)) === -1) return [`${file}: ${folderOf(file)} has no row in the layout`];
  return (imports.get(file) ?? []).flatMap((one) => {
    const problem = objection(file, one);
    return problem ? [`${file} imports ${one.specifier}: ${problem}`] : [];
  });
});
problems.push(...circles());

console.log(problems.length > 0 ? problems.join('\n') : `Imports of ${files.length} files follow the layout.`);
process.exitCode = problems.length > 0 ? 1 : 0;

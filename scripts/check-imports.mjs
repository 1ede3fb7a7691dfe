// Checks that each folder of the source imports only what it may. Usage: check-imports.mjs [SOURCE_FOLDER]
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

/** A folder imports only from itself and from the rows below its own. */
const ROWS = [
  ['cli', 'index', 'matchers'],
  ['demo', 'bridge', 'replay'],
  ['harness', 'viewer', 'hosts'],
  ['formats'],
  ['query'],
  ['acp-tap', 'mcp-tap'],
  ['shim'],
  ['store'],
  ['model'],
];

/** A tap starts with all of these, so they import no package, save for its types. */
const IN_THE_TAPS = ['acp-tap', 'mcp-tap', 'shim', 'store', 'model'];

const IMPORT = /\b(?:(?:import|export)(\s+type\b)?[^'";]*?\bfrom|import)\s*\(?\s*['"]([^'"]+)['"]/g;

const root = process.argv[2] ?? join(import.meta.dirname, '..', 'src');

/** @param {string} path relative to the root */
const folderOf = (path) => (path.split(sep)[0] ?? '').replace(/\.[jt]s$/, '');

/** @param {string} folder */
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

/** @param {string} file @param {string} specifier @param {boolean} typesOnly */
function objection(file, specifier, typesOnly) {
  const from = folderOf(file);
  if (specifier.startsWith('.')) {
    const to = folderOf(relative(root, join(root, dirname(file), specifier)));
    return to === from || rowOf(to) > rowOf(from) ? undefined : `${to} is not below ${from}`;
  }
  if (typesOnly) return undefined;
  if (from === 'model') return 'the model does no I/O, and imports nothing from outside';
  return IN_THE_TAPS.includes(from) && !specifier.startsWith('node:') ? 'the taps load no package at start' : undefined;
}

const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
const problems = files.flatMap((file) => {
  if (rowOf(folderOf(file)) === -1) return [`${file}: ${folderOf(file)} has no row in the layout`];
  return [...readFileSync(join(root, file), 'utf8').matchAll(IMPORT)].flatMap(([, type, specifier = '']) => {
    const problem = objection(file, specifier, type !== undefined);
    return problem ? [`${file} imports ${specifier}: ${problem}`] : [];
  });
});

console.log(problems.length > 0 ? problems.join('\n') : `Imports of ${files.length} files follow the layout.`);
process.exitCode = problems.length > 0 ? 1 : 0;

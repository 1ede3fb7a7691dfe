// Bundles each src/<folder>/page/main.tsx, and the main.css beside it, into dist/pages/<folder>.js and .css.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '..');
const folders = readdirSync(join(root, 'src')).filter((folder) =>
  existsSync(join(root, 'src', folder, 'page/main.tsx')),
);

const notices = ['preact', 'diff', 'safe-stable-stringify'].map(
  (name) => `${name}:\n${readFileSync(join(root, 'node_modules', name, 'LICENSE'), 'utf8')}`,
);

await build({
  absWorkingDir: root,
  entryPoints: folders.flatMap((folder) =>
    ['main.tsx', 'main.css'].map((file) => ({ in: `src/${folder}/page/${file}`, out: folder })),
  ),
  outdir: 'dist/pages',
  tsconfig: 'tsconfig.page.json',
  bundle: true,
  minify: true,
  target: ['chrome123', 'firefox121', 'safari17.5'],
  banner: { js: `/*! The licences of the libraries in the pages.\n\n${notices.join('\n')}*/` },
  logLevel: 'warning',
});

// A script is put into its page as it is, where this would change how the browser finds its end.
for (const folder of folders) {
  if (readFileSync(join(root, `dist/pages/${folder}.js`), 'utf8').includes('<!--'))
    throw new Error(`The page of ${folder} has "<!--" in its script.`);
}

// Builds dist/: the library file by file with its types, each tap as one script, the CLI and the pages.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';

process.chdir(join(import.meta.dirname, '..'));
rmSync('dist', { recursive: true, force: true });

const typescript = dirname(createRequire(import.meta.url).resolve('typescript/package.json'));
execFileSync(process.execPath, [join(typescript, 'bin', 'tsc')], { stdio: 'inherit' });

// One CommonJS file starts several milliseconds sooner than a graph of ES modules.
await build({
  entryPoints: {
    'acp-tap': 'src/acp-tap/main.ts',
    'mcp-tap': 'src/mcp-tap/main.ts',
    'http-tap': 'src/mcp-tap/http/main.ts',
    'mcp-remote': 'src/mcp-tap/remote/main.ts',
    'acp-remote': 'src/acp-tap/remote/main.ts',
    'failed-start': 'src/shim/failed-start.ts',
    'known-files': 'src/store/masking/known-files.ts',
    traces: 'src/store/traces.ts',
    'exact-bytes': 'src/shim/exact-bytes.ts',
    'ingest-worker': 'src/shim/ingest-worker.ts',
    'late-ingest': 'src/shim/late-ingest.ts',
    'protocol-rules': 'src/query/check/protocol-rules.ts',
    'disk-witness': 'src/acp-tap/disk/witness.ts',
    'disk-scanner': 'src/acp-tap/disk/scanner.ts',
  },
  outdir: 'dist/bin',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  // Less to parse. Names stay, for the stack traces in bug reports.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // Only `createRequire` gets the URL, and it takes a path as well.
  define: { 'import.meta.dirname': '__dirname', 'import.meta.filename': '__filename', 'import.meta.url': '__filename' },
  logLevel: 'warning',
});

copyFileSync('src/shim/tap-launcher.sh', 'dist/bin/tap-launcher.sh');

await import('./build-rules-version.mjs');
await import('./build-cli.mjs');
await import('./build-pages.mjs');

for (const file of Object.values(JSON.parse(readFileSync('package.json', 'utf8')).bin)) chmodSync(file, 0o755);

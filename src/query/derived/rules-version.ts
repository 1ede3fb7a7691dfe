import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { packageFile } from '../../os/package-files.js';
import { attempt } from '../../text/errors.js';

/** The rules take schemas and matchers from these, and an install may pick other versions than the build had. */
const PACKAGES = [
  '@agentclientprotocol/sdk',
  '@modelcontextprotocol/core',
  '@modelcontextprotocol/sdk',
  'ajv',
  'diff',
  'picomatch',
  'unbash',
  'zod',
];

let version: string | undefined;

/** Differs whenever the same frames may give other rows. The build makes it from the source. */
export function rulesVersion(): string {
  if (version) return version;
  const hash = createHash('sha256');
  hash.update(readFileSync(packageFile('dist', 'rules-version.txt')));
  const folders = createRequire(import.meta.url).resolve.paths('ajv') ?? [];
  for (const name of PACKAGES) hash.update(installedVersion(name, folders));
  version = hash.digest('hex').slice(0, 16);
  return version;
}

function installedVersion(name: string, folders: string[]): string {
  for (const folder of folders) {
    const manifest = attempt(() => readFileSync(join(folder, name, 'package.json'), 'utf8'));
    if (manifest) return `${name} ${/"version": ?"(.*?)"/.exec(manifest)?.[1]}`;
  }
  return name;
}

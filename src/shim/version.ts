import { readFileSync } from 'node:fs';
import { packageFile } from '../os/package-files.js';

export function packageVersion(): string {
  const manifest = readFileSync(packageFile('package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

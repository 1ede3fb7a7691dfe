import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A path within this package. It holds for the source, the library and each bundle, which all lie two folders deep. */
export function packageFile(...parts: string[]): string {
  return join(import.meta.dirname, '..', '..', ...parts);
}

export function packageVersion(): string {
  const manifest = readFileSync(packageFile('package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

import { join } from 'node:path';

/** A path within this package. It holds for the source, the library and each bundle, which all lie two folders deep. */
export function packageFile(...parts: string[]): string {
  return join(import.meta.dirname, '..', '..', ...parts);
}

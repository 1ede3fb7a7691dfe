// Writes the version of the rules: a hash of all source that a derived row or a remembered answer can depend on.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const hash = createHash('sha256');
for (const folder of ['model', 'protocol', 'query', 'store', 'text'].map((name) => join(root, 'src', name))) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  for (const file of files.sort()) hash.update(readFileSync(join(folder, file)));
}
writeFileSync(join(root, 'dist', 'rules-version.txt'), hash.digest('hex'));

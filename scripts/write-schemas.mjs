// Writes the JSON Schema of expectation files from the rules that validate them. Run it after a build.
import { writeFileSync } from 'node:fs';

const { expectationFileSchema } = await import(new URL('../dist/query/expect/schema.js', import.meta.url).href);
writeFileSync(
  new URL('../schemas/expectations.schema.json', import.meta.url),
  `${JSON.stringify(expectationFileSchema(), null, 2)}\n`,
);

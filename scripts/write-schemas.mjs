// Writes the JSON Schemas from the zod schemas that validate the files. Build first, and format afterwards.
import { writeFileSync } from 'node:fs';

const SCHEMAS = {
  expectations: ['dist/query/expect/schema.js', 'expectationFileSchema'],
  scenario: ['dist/harness/scenario/scenario.js', 'scenarioJsonSchema'],
};

for (const [name, [module, maker = '']] of Object.entries(SCHEMAS)) {
  const schema = (await import(new URL(`../${module}`, import.meta.url).href))[maker]();
  writeFileSync(new URL(`../schemas/${name}.schema.json`, import.meta.url), `${JSON.stringify(schema, null, 2)}\n`);
}

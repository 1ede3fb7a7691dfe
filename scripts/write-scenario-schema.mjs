// Writes schemas/scenario.schema.json from the built package. Format it afterwards.
import { writeFileSync } from 'node:fs';

const { scenarioJsonSchema } = await import(new URL('../dist/harness/scenario/scenario-file.js', import.meta.url).href);
writeFileSync(
  new URL('../schemas/scenario.schema.json', import.meta.url),
  `${JSON.stringify(scenarioJsonSchema(), null, 2)}\n`,
);

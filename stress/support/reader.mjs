// A reader that says when its ingest starts and ends, so that it can be killed in between. Usage: reader.mjs DATABASE
import { writeSync } from 'node:fs';

const { openRecording } = await import(new URL('../../dist/query/recording.js', import.meta.url).href);
const recording = openRecording(process.argv[2]);
writeSync(1, 'ingesting\n');
recording.runs();
writeSync(1, 'done\n');

import { type DataFile, readDataFile } from '../../query/data-file.js';
import { type KeyPath, OptionError } from '../../query/options.js';
import { isObject } from '../../text/json.js';
import { type ModelScript, validateScript } from './script.js';

/** Reads a YAML or JSON file that is a list of steps, or has one under `model`, as a scenario does. */
export function readScriptFile(path: string): ModelScript {
  const file = readDataFile(path);
  return isObject(file.value) ? scriptAt(file, file.value.model, ['model']) : scriptAt(file, file.value, []);
}

export function scriptAt(file: DataFile, script: unknown, keyPath: KeyPath): ModelScript {
  try {
    validateScript(script, keyPath);
    return script;
  } catch (error) {
    throw error instanceof OptionError ? file.problemAt(error.keyPath, error.problem) : error;
  }
}

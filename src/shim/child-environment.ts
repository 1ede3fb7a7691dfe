/** The variables that would act on a tap's own Node. `tap-launcher.sh` sets the same ones aside. */
export const NODE_VARIABLES = ['NODE_OPTIONS', 'NODE_DEBUG', 'NODE_V8_COVERAGE'];

/** In base64, the whole environment that the launcher was started with. */
const WHOLE_ENVIRONMENT = 'TAPS_CHILD_ENVIRONMENT';

/** The name under which a variable passes a tap by. */
export function setAsideName(name: string): string {
  return NODE_VARIABLES.includes(name) ? `TAPS_CHILD_${name}` : name;
}

/** Undoes what was done to the environment on its way to this tap. What the tap itself has added to `env` stays. */
export function childEnvironment(env: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const { [WHOLE_ENVIRONMENT]: whole, ...restored } = env;
  if (whole !== undefined) {
    const added = Object.entries(env).filter(([name, value]) => process.env[name] !== value);
    return Object.fromEntries([...decode(whole), ...added]);
  }
  for (const name of NODE_VARIABLES) {
    const { [setAsideName(name)]: value } = restored;
    if (value !== undefined) restored[name] = value;
    delete restored[setAsideName(name)];
  }
  return restored;
}

function decode(base64: string): [name: string, value: string][] {
  const variables = Buffer.from(base64, 'base64').toString().split('\0');
  return variables.flatMap((variable) => {
    const equals = variable.indexOf('=');
    return equals > 0 ? [[variable.slice(0, equals), variable.slice(equals + 1)]] : [];
  });
}

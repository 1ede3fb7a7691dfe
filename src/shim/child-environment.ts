/** The variables that would act on a tap's own Node. `tap-launcher.sh` sets the same ones aside. */
export const NODE_VARIABLES = ['NODE_OPTIONS', 'NODE_DEBUG', 'NODE_V8_COVERAGE'];

/** This variable holds, in base64, the whole environment that the launcher was started with. */
export const WHOLE_ENVIRONMENT = 'TAPS_CHILD_ENVIRONMENT';

/** The name under which a variable reaches the child without acting on the tap. */
export function setAsideName(name: string): string {
  return NODE_VARIABLES.includes(name) ? `TAPS_CHILD_${name}` : name;
}

/** The environment as it was before the launcher changed it. Reading `process.env` is slow, so a tap does this once. */
export function childEnvironment(): NodeJS.ProcessEnv {
  const whole = process.env[WHOLE_ENVIRONMENT];
  if (whole !== undefined) return decode(whole);
  const restored = { ...process.env };
  for (const name of NODE_VARIABLES) {
    const { [setAsideName(name)]: value } = restored;
    if (value !== undefined) restored[name] = value;
    delete restored[setAsideName(name)];
  }
  return restored;
}

function decode(base64: string): NodeJS.ProcessEnv {
  const variables = Buffer.from(base64, 'base64')
    .toString()
    .matchAll(/([^\0=]*)=([^\0]*)/g);
  return Object.fromEntries([...variables].filter(([, name]) => name).map(([, name, value]) => [name, value]));
}

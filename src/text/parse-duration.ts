import ms, { type StringValue } from 'ms';

/** The milliseconds in a text such as `30s`. A bare number is seconds. `1M` is refused: `ms` would read it as a minute. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = 's'] = /^(\d{1,12}(?:\.\d+)?) ?(ms|s|m|h|d|w)?$/.exec(text) ?? [];
  return amount === undefined ? undefined : ms(`${amount}${unit}` as StringValue);
}

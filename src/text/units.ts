import ms, { type StringValue } from 'ms';

/** The milliseconds in a text such as `30s`. A bare number is seconds. `1M` is refused: `ms` would read it as a minute. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = 's'] = /^(\d{1,12}(?:\.\d+)?) ?(ms|s|m|h|d|w)?$/.exec(text) ?? [];
  return amount === undefined ? undefined : ms(`${amount}${unit}` as StringValue);
}

/** The bytes in a text such as `800kB` or `2GiB`. The unit is required. */
export function parseSize(text: string): number | undefined {
  const [, amount, prefix = '', binary] = /^(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i)?b?|b)$/i.exec(text) ?? [];
  const power = ['', 'k', 'm', 'g', 't'].indexOf(prefix.toLowerCase());
  return amount === undefined ? undefined : Number(amount) * (binary ? 1024 : 1000) ** power;
}

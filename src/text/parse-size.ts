/** The bytes in a text such as `800kB` or `2GiB`. The unit is required. */
export function parseSize(text: string): number | undefined {
  const [, amount, prefix = '', binary] = /^(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i)?b?|b)$/i.exec(text) ?? [];
  const power = ['', 'k', 'm', 'g', 't'].indexOf(prefix.toLowerCase());
  return amount === undefined ? undefined : Number(amount) * (binary ? 1024 : 1000) ** power;
}

import { type JsonObject, spell, stringifyJson } from '../text/json.js';

/**
 * A JSON-RPC error in words, neither escaped nor shortened. The SDKs answer any exception with "Internal error", and
 * put the reason in `data`.
 */
export function describeError({ code, message, data }: JsonObject): string {
  const said = spell(message ?? '') || (code === undefined ? 'no reason given' : `code ${spell(code)}`);
  if (typeof data === 'string') return said.includes(data) ? said : `${said}: ${data}`;
  const details = stringifyJson(data ?? null);
  return ['null', '{}', '[]'].includes(details) ? said : `${said} ${details}`;
}

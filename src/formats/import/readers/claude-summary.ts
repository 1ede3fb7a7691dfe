import { MASK } from '../../../model/masks.js';
import { tryParse } from './fields.js';

const STRING = '"(?:[^"\\\\]|\\\\.){0,500}"';
const SUMMARY = new RegExp(`^(?:method=(${STRING}))? ?(?:id=(${STRING}|\\S+))? ?(params|result|error)?(\\(.*\\))?$`);
const HIDDEN = JSON.stringify(MASK);

/**
 * A frame for what Claude Desktop's newer log says in place of one, such as `method="tools/call" id=4 params`. What it
 * leaves out is masked. A result may be a tool's failure, so its type is masked too, and it settles no call.
 */
export function frameOfSummary(summary: string): string | undefined {
  const [, method, id, body, detail = ''] = SUMMARY.exec(summary) ?? [];
  const members = ['"jsonrpc":"2.0"'];
  if (id !== undefined) members.push(`"id":${tryParse(id) === undefined ? JSON.stringify(id) : id}`);
  if (method !== undefined) {
    members.push(`"method":${method}`);
    if (method === '"tools/call"') members.push(`"params":{"name":${HIDDEN},"arguments":${HIDDEN}}`);
    else if (body === 'params') members.push(`"params":${HIDDEN}`);
  } else if (body === 'result') {
    members.push(`"result":{"resultType":${HIDDEN}}`);
  } else if (body === 'error') {
    const [, code = HIDDEN] = /code=(-?(?:0|[1-9]\d*))\b/.exec(detail) ?? [];
    members.push(`"error":{"code":${code},"message":${HIDDEN}}`);
  } else {
    return undefined;
  }
  return `{${members.join()}}`;
}

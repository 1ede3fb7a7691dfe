import type { ExchangeRecord } from '../model/exchange-log.js';
import type { RunModel } from '../model/run.js';
import { asObject } from '../text/json.js';
import { excerpt } from '../text/text.js';

/** A tap reads only its own protocol, so behind the wrong one every call goes unseen. */
export function wrongTaps({ connections, exchanges }: RunModel): string[] {
  const protocols = new Map(connections.map(({ id, protocol }) => [id, protocol]));
  const wrong = new Set(
    exchanges
      .filter((one) => protocols.get(one.connection) === one.protocol && isOfOtherProtocol(one))
      .map(({ connection }) => connection),
  );
  return connections
    .filter(({ id }) => wrong.has(id))
    .map(({ id, name, protocol }) => {
      const advice =
        protocol === 'acp'
          ? 'is an MCP server behind acp-tap; put mcp-tap before it'
          : 'is an ACP agent behind mcp-tap; put acp-tap before it';
      return `connection ${excerpt(id)} (${excerpt(name)}) has the wrong tap: it ${advice}`;
    });
}

function isOfOtherProtocol({ protocol, from, method, result, status }: ExchangeRecord): boolean {
  if (from !== 'client') return false;
  const { protocolVersion, serverInfo, agentInfo, info, agentCapabilities } =
    method === 'initialize' ? asObject(result) : asObject({});
  if (protocol === 'acp')
    return (
      (typeof protocolVersion === 'string' && serverInfo !== undefined) ||
      /^(tools\/(list|call)|server\/discover)$/.test(method)
    );
  return (
    (typeof protocolVersion === 'number' && (agentInfo ?? info ?? agentCapabilities) !== undefined) ||
    (/^session\/(new|prompt|load)$/.test(method) && status !== 'error')
  );
}

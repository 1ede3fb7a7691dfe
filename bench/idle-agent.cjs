// An ACP agent that does nothing, and answers each request at once.
const RESULTS = { initialize: { protocolVersion: 1 }, 'session/new': { sessionId: 's' } };

require('node:readline')
  .createInterface({ input: process.stdin })
  .on('line', (line) => {
    /** @type {{ id: number, method: keyof typeof RESULTS }} */
    const { id, method } = JSON.parse(line);
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result: RESULTS[method] ?? { stopReason: 'end_turn' } }));
  });

// A run of any length in the interchange format: turns of 100 frames, each with four calls and a streamed answer.

/** @param {number} frames @returns {Generator<string>} */
export function* longRun(frames) {
  let at = Date.now() - frames * 10;
  /** @param {object} value */
  const line = (value) => {
    at += 5;
    return `${JSON.stringify({ ...value, at })}\n`;
  };
  /** @param {string} connection @param {string} from @param {object} message */
  const frame = (connection, from, message) =>
    line({ type: 'frame', connection, from, line: JSON.stringify({ jsonrpc: '2.0', ...message }) });
  const sessionId = '4d328bf6-45d4-4a76-85cf-93d0b45851a3';
  /** @param {object} update */
  const tell = (update) => frame('1', 'agent', { method: 'session/update', params: { sessionId, update } });

  yield '{"type":"recording","format":1}\n';
  yield line({ type: 'connection', id: '1', run: 'long', protocol: 'acp', name: 'agent', parent: null });
  yield line({ type: 'connection', id: '2', run: 'long', protocol: 'mcp', name: 'shipping', parent: '1' });
  for (let turn = 1; turn <= frames / 100; turn++) {
    const prompt = [{ type: 'text', text: `Quote the parcels of order ${turn}.` }];
    let text = frame('1', 'client', { id: turn, method: 'session/prompt', params: { sessionId, prompt } });
    for (let id = turn * 4; id < turn * 4 + 4; id++) {
      const toolCallId = `call_${id}`;
      const rawInput = { weight_kg: id, zone: 'local' };
      const content = { type: 'text', text: `${5 + id * 2}.00 USD` };
      text += tell({ sessionUpdate: 'tool_call', toolCallId, title: 'mcp__shipping__shipping_quote', rawInput });
      text += frame('2', 'client', {
        id,
        method: 'tools/call',
        params: { name: 'shipping_quote', arguments: rawInput },
      });
      text += frame('2', 'server', { id, result: { content: [content] } });
      text += tell({
        sessionUpdate: 'tool_call_update',
        toolCallId,
        status: 'completed',
        content: [{ type: 'content', content }],
      });
    }
    for (let word = 0; word < 82; word++)
      text += tell({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: `word${word} ` } });
    yield text + frame('1', 'agent', { id: turn, result: { stopReason: 'end_turn' } });
  }
  for (const connection of ['2', '1']) yield line({ type: 'end', connection });
}

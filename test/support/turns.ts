import { request, response, update } from './recordings.js';

/** One session of a scripted agent, as its editor and the agent would write it. */
export function sessionOn(agent, id = 's') {
  let requests = 0;
  let prompt;
  const session = {
    open(cwd) {
      agent.client(request(`new-${id}`, 'session/new', { cwd, mcpServers: [] }));
      agent.peer(response(`new-${id}`, { sessionId: id }));
      return session;
    },
    prompt(text, more = {}) {
      prompt = `${id}-${++requests}`;
      agent.client(request(prompt, 'session/prompt', { sessionId: id, prompt: [{ type: 'text', text }], ...more }));
      return session;
    },
    update(sessionUpdate, fields) {
      agent.peer(update(id, { sessionUpdate, ...fields }));
      return session;
    },
    say: (text) => session.update('agent_message_chunk', { content: { type: 'text', text } }),
    end(more = {}) {
      agent.peer(response(prompt, { stopReason: 'end_turn', ...more }));
      return session;
    },
  };
  return session;
}

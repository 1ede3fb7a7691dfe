import { parseJson, stringifyJson } from '../../../text/json.js';

/** Calls a route of the server that served this page. The page's own query is the token. */
export async function post<Answer>(route: string, body: unknown): Promise<Answer> {
  const response = await fetch(`/api/${route}${location.search}`, { method: 'POST', body: stringifyJson(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return parseJson(text) as Answer;
}

/** Listens to that server's events, and connects again by itself. Returns the function that stops it. */
export function listen<Event>(onEvent: (event: Event) => void, onConnected: (connected: boolean) => void): () => void {
  const source = new EventSource(`/events${location.search}`);
  source.onmessage = ({ data }: MessageEvent<string>) => onEvent(parseJson(data) as Event);
  source.onopen = () => onConnected(true);
  source.onerror = () => onConnected(false);
  return () => source.close();
}

import { listen } from '../../os/web/page/http.js';
import type { MockEvent } from '../state.js';

/** What the tab that listens tells the others. */
type News = { event: MockEvent } | { connected: boolean };

/**
 * A browser opens only six connections to one server, and each session's link opens a tab. So one tab listens, and
 * passes the events on. When it is closed, the next takes over.
 */
export function listenInAllTabs(onEvent: (event: MockEvent) => void, onConnected: (connected: boolean) => void): void {
  const name = location.search;
  const tabs = new BroadcastChannel(name);
  let stop: (() => void) | undefined;
  const take = (news: News): void => ('event' in news ? onEvent(news.event) : onConnected(news.connected));
  const share = (news: News): void => {
    take(news);
    tabs.postMessage(news);
  };
  // The first event of a connection has everything so far, which a new tab needs.
  const connect = (): void => {
    stop?.();
    stop = listen<MockEvent>(
      (event) => share({ event }),
      (connected) => share({ connected }),
    );
  };
  // A page that is reached under another name than loopback has no locks.
  if (!navigator.locks) return void listen(onEvent, onConnected);
  tabs.onmessage = ({ data }: MessageEvent<News | 'new tab'>) => {
    if (data !== 'new tab') take(data);
    else if (stop) connect();
  };
  tabs.postMessage('new tab');
  void navigator.locks.request(name, () => new Promise(connect));
}

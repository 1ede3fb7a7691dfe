import { render } from 'preact';
import { listen, post } from '../../os/web/page/http.js';
import { App } from './app.js';
import { offlineSource } from './offline-source.js';
import type { Source } from './source.js';

/** A browser has only six connections to a server, so a tab that is hidden gives its own up. */
const watch: Source['watch'] = (onChange, onConnected) => {
  let stop: (() => void) | undefined;
  const update = (): void => {
    stop?.();
    stop = document.hidden ? undefined : listen(onChange, onConnected);
  };
  document.addEventListener('visibilitychange', update);
  update();
};

render(<App source={offlineSource() ?? { ask: post, watch }} />, document.getElementById('app') as HTMLElement);

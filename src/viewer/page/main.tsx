import { render } from 'preact';
import { App } from './app.js';
import { listen, post } from './http.js';
import { offlineSource } from './offline-source.js';

render(<App source={offlineSource() ?? { ask: post, watch: listen }} />, document.getElementById('app') as HTMLElement);

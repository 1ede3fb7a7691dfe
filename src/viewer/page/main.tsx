import { render } from 'preact';

render(<h1>agent-taps</h1>, document.getElementById('app') as HTMLElement);

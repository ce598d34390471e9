import { render } from 'preact';
import { App } from './app.tsx';
import { watchHome } from './data.ts';

render(<App />, document.body);
watchHome();

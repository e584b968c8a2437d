import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Viewer } from '../src/console/shapes.ts';
import { Login } from './pages/login.tsx';
import { get, onSessionEnd } from './server.ts';
import { Shell } from './shell.tsx';
import { applyTheme } from './theme.ts';
import './styles/base.css';
import './styles/shell.css';
import './styles/parts.css';
import './styles/pages.css';
import './styles/graph.css';

function App() {
  // Undefined until the server has said whether there is a session.
  const [viewer, setViewer] = useState<Viewer | null>();
  useEffect(() => {
    onSessionEnd(() => setViewer(null));
    get<Viewer>('viewer').then(setViewer, () => setViewer(null));
  }, []);
  if (viewer === undefined) return null;
  return viewer ? <Shell viewer={viewer} onLeave={() => setViewer(null)} /> : <Login onEnter={setViewer} />;
}

applyTheme();
render(<App />, document.getElementById('app') as HTMLElement);

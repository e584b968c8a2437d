import { useState } from 'preact/hooks';
import type { Result, RunGraph, StateResult } from '../../src/console/shapes.ts';
import { counted, duration } from '../format.ts';
import { useView } from '../server.ts';
import { Badge, Loaded, type Tone } from './basics.tsx';
import { Graph } from './graph.tsx';

/** In the order in which they are shown. */
const TONES: Readonly<Record<StateResult['outcome'], Tone>> = {
  failed: 'bad',
  'would fail': 'bad',
  'would change': 'warn',
  unknown: 'plain',
  changed: 'info',
  unchanged: 'good',
};
const ORDER = Object.keys(TONES);
const MAX_COLOURED_LINES = 2000;

/** What one minion returned. */
export function MinionResult({ jid, minion }: { jid: string; minion: string }) {
  const live = useView<Result>('result', { jid, minion });
  return (
    <Loaded live={live}>{(result) => ('text' in result ? <pre>{result.text}</pre> : <States {...result} />)}</Loaded>
  );
}

function States({ states, graph }: { states: readonly StateResult[]; graph?: RunGraph | null }) {
  const [showsGraph, setShowsGraph] = useState(false);
  const [showsAll, setShowsAll] = useState(false);
  const sorted = states.toSorted((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome));
  const unchanged = states.filter(({ outcome }) => outcome === 'unchanged').length;
  return (
    <>
      {sorted.slice(0, showsAll ? undefined : states.length - unchanged).map((state) => (
        <State key={`${state.fun} ${state.id} ${state.name}`} state={state} />
      ))}
      {unchanged > 0 && (
        <button type="button" class="link" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Hide' : 'Show'} {counted(unchanged, 'unchanged state')}
        </button>
      )}{' '}
      {graph && (
        <button type="button" class="link" aria-expanded={showsGraph} onClick={() => setShowsGraph(!showsGraph)}>
          {showsGraph ? 'Hide' : 'Show'} the graph
        </button>
      )}
      {graph && showsGraph && <Graph graph={graph} states={states} tones={TONES} />}
    </>
  );
}

function State({ state: { id, name, fun, sls, outcome, comment, ms, diff, changes } }: { state: StateResult }) {
  return (
    <article class={`state ${TONES[outcome]}`}>
      <header>
        <h3>{id}</h3>
        <span class="code faint">{[fun, name !== id && name].filter(Boolean).join(' ')}</span>
        <span class="faint end">{[sls, ms !== null && duration(ms)].filter(Boolean).join(' · ')}</span>
        <Badge tone={TONES[outcome]}>{outcome}</Badge>
      </header>
      {comment && <p>{comment}</p>}
      {diff && <Diff text={diff} />}
      {changes && <pre>{changes}</pre>}
    </article>
  );
}

export function Diff({ text }: { text: string }) {
  const lines = text
    .replace(/^--- ?\n\+\+\+ ?\n/, '')
    .replace(/\n$/, '')
    .split('\n');
  const kindOf = (line: string) => ({ '+': 'added', '-': 'removed', '@': 'hunk' })[line.charAt(0)];
  return (
    <pre class="diff">
      {lines.slice(0, MAX_COLOURED_LINES).map((line, index) => (
        <span key={index} class={kindOf(line)}>{`${line}\n`}</span>
      ))}
      {lines.length > MAX_COLOURED_LINES && <span>{lines.slice(MAX_COLOURED_LINES).join('\n')}</span>}
    </pre>
  );
}

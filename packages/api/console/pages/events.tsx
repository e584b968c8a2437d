import { useEffect, useState } from 'preact/hooks';
import type { BusEvent } from '../../src/console/shapes.ts';
import { clock, counted } from '../format.ts';
import { Badge, Card, Empty, Fold, Heading, Problem } from '../parts/basics.tsx';
import { Choices, Search } from '../parts/controls.tsx';
import { queryOf } from '../route.ts';
import { get } from '../server.ts';
import type { PageProps } from './page.ts';

const MAX_EVENTS = 300;
const PAINT_MS = 250;
const RECONNECT_MS = 3000;
const FILTERS = {
  '': 'All',
  'salt/job/': 'Jobs',
  'salt/auth': 'Sign-ins',
  'brine/alert/': 'Alerts',
  'brine/audit/': 'Audit',
};

type Numbered = BusEvent & { readonly number: number };
let received = 0;

/** The latest events, newest first. */
function useEvents(filter: string | undefined, isOn: boolean): { events: readonly Numbered[]; isLive: boolean } {
  const [events, setEvents] = useState<readonly Numbered[]>([]);
  const [isLive, setLive] = useState(false);
  const [attempt, setAttempt] = useState(0);
  useEffect(() => setEvents([]), [filter]);
  useEffect(() => {
    setLive(false);
    if (!isOn) return;
    const source = new EventSource(`api/events${queryOf({ filter })}`);
    const arrived: Numbered[] = [];
    let retry = 0;
    source.onopen = () => setLive(true);
    source.onmessage = ({ data }) => arrived.unshift({ ...JSON.parse(data), number: received++ });
    source.onerror = () => {
      setLive(false);
      // The browser tries again by itself, unless it was refused. Asking for the viewer notices an ended session.
      if (source.readyState !== EventSource.CLOSED) return;
      get('viewer').catch(() => {});
      retry = setTimeout(() => setAttempt(attempt + 1), RECONNECT_MS);
    };
    const painter = setInterval(() => {
      const fresh = arrived.splice(0);
      if (fresh.length > 0) setEvents((shown) => [...fresh, ...shown].slice(0, MAX_EVENTS));
    }, PAINT_MS);
    return () => {
      source.close();
      clearInterval(painter);
      clearTimeout(retry);
    };
  }, [filter, isOn, attempt]);
  return { events, isLive };
}

export function Events({ query, viewer }: PageProps) {
  const [isPaused, setPaused] = useState(false);
  const isAllowed = viewer.may.includes('events');
  const { events, isLive } = useEvents(query.filter, isAllowed && !isPaused);
  if (!isAllowed) return <Problem text="Your rules do not include @events." />;
  return (
    <>
      <Heading title="Events" note={`The master’s bus from now on. The latest ${MAX_EVENTS} stay here.`}>
        <div class="buttons">
          <output>
            <Badge tone={isLive ? 'good' : 'plain'}>{isLive ? 'live' : isPaused ? 'paused' : 'connecting'}</Badge>
          </output>
          <button type="button" onClick={() => setPaused(!isPaused)}>
            {isPaused ? 'Resume' : 'Pause'}
          </button>
        </div>
      </Heading>
      <div class="toolbar">
        <Search name="filter" label="Tag" hint="Part of a tag, or a glob: salt/job/*/ret/web*" query={query} />
        <Choices name="filter" label="Kind" query={query} choices={FILTERS} />
      </div>
      <Card>
        {events.length === 0 && <Empty>Waiting for events.</Empty>}
        {events.map(({ number, tag, time, text, skipped }) => (
          <Fold
            key={number}
            summary={
              <>
                <time class="code faint">{clock(time, true)}</time>
                <span class="code headline">{tag}</span>
                {skipped > 0 && <Badge tone="warn">{counted(skipped, 'event')} skipped</Badge>}
              </>
            }
          >
            {() => <pre>{text}</pre>}
          </Fold>
        ))}
      </Card>
    </>
  );
}

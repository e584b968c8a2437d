import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Crowd } from '../../src/console/shapes.ts';
import { age, number, secondsSince } from '../format.ts';
import { link } from '../route.ts';
import type { Live } from '../server.ts';

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain';

export function Icon({ path }: { path: string }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Heading({
  title,
  note,
  children,
}: {
  title: ComponentChildren;
  note?: ComponentChildren;
  children?: ComponentChildren;
}) {
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        {note && <p>{note}</p>}
      </div>
      {children}
    </div>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title?: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={title}>
      {title && (
        <div class="card-head">
          <h2>{title}</h2>
          {aside}
        </div>
      )}
      {children}
    </section>
  );
}

export function Problem({ text }: { text: string | undefined }) {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}

/** Shows a view's data once there is some, and says so if it could not be renewed. */
export function Loaded<Data>({ live, children }: { live: Live<Data>; children(data: Data): ComponentChildren }) {
  const { data, error } = live;
  return (
    <>
      <Problem text={error && data !== undefined ? `${error} This is what was last known.` : error} />
      {data !== undefined ? children(data) : !error && <p class="empty loading">Loading…</p>}
    </>
  );
}

export function Ago({ time }: { time: number | null }) {
  if (!time) return <span class="faint">never</span>;
  const date = new Date(time * 1000);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {secondsSince(time) < 2 ? 'just now' : `${age(time)} ago`}
    </time>
  );
}

const FIRST_NAMES = 12;

/** A few of many minions, and the rest on request. */
export function Names({ crowd: { ids, count }, isLinked }: { crowd: Crowd; isLinked: boolean }) {
  const [isOpen, setOpen] = useState(false);
  const shown = isOpen ? ids : ids.slice(0, FIRST_NAMES);
  const more = `${number(count - shown.length)} more`;
  return (
    <ul class="names">
      {shown.map((id) => (
        <li key={id}>{isLinked ? <a href={link('minions', id)}>{id}</a> : <span>{id}</span>}</li>
      ))}
      {count > shown.length && (
        <li class="more">
          {shown.length < ids.length ? (
            <button type="button" class="link" onClick={() => setOpen(true)}>
              {more}
            </button>
          ) : (
            `and ${more}`
          )}
        </li>
      )}
    </ul>
  );
}

/** Its content is made only while it is open, so that long lists of these stay light. */
export function Fold({
  summary,
  startsOpen = false,
  children,
}: {
  summary: ComponentChildren;
  startsOpen?: boolean;
  children(): ComponentChildren;
}) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && <div class="fold-body">{children()}</div>}
    </details>
  );
}

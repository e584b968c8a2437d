import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Slice } from '../../src/console/shapes.ts';
import { number } from '../format.ts';
import { type Route, refine } from '../route.ts';
import { Problem } from './basics.tsx';

const TYPING_MS = 200;

interface Bound {
  /** The field of the address's query that this sets. */
  readonly name: string;
  readonly label: string;
  readonly query: Route['query'];
}

export function Search({ name, label, query, hint = label }: Bound & { hint?: string }) {
  const [typed, setTyped] = useState<string>();
  const current = query[name] ?? '';
  useEffect(() => {
    if (typed === current) setTyped(undefined);
    const timer =
      typed === undefined || typed === current ? undefined : setTimeout(() => refine({ [name]: typed }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, current]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={hint}
      value={typed ?? current}
      spellcheck={false}
      autocapitalize="off"
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

/** The first choice stands for none. */
export function Choices({
  name,
  label,
  query,
  choices,
}: Bound & { choices: Readonly<Record<string, ComponentChildren>> }) {
  const chosen = query[name] ?? Object.keys(choices)[0];
  return (
    <fieldset class="choices" aria-label={label}>
      {Object.entries(choices).map(([value, text]) => (
        <button key={value} type="button" aria-pressed={value === chosen} onClick={() => refine({ [name]: value })}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Pager({ slice: { total, offset, size } }: { slice: Slice<unknown> }) {
  if (total <= size) return null;
  return (
    <div class="pager">
      <span>
        {number(offset + 1)}–{number(Math.min(offset + size, total))} of {number(total)}
      </span>
      <button type="button" disabled={offset === 0} onClick={() => refine({ offset: Math.max(0, offset - size) })}>
        Previous
      </button>
      <button type="button" disabled={offset + size >= total} onClick={() => refine({ offset: offset + size })}>
        Next
      </button>
    </div>
  );
}

interface ConfirmProps {
  readonly title: string;
  readonly verb: string;
  readonly isDangerous?: boolean;
  readonly action: { readonly isBusy: boolean; readonly error: string | undefined };
  readonly children: ComponentChildren;
  onConfirm(): void;
  onCancel(): void;
}

/** The focus starts on Cancel, so that a repeated key does no harm. */
export function Confirm({ title, verb, isDangerous, action, children, onConfirm, onCancel }: ConfirmProps) {
  const [dialog, cancel] = [useRef<HTMLDialogElement>(null), useRef<HTMLButtonElement>(null)];
  useLayoutEffect(() => {
    dialog.current?.showModal();
    cancel.current?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onCancel}>
      <h2>{title}</h2>
      <div class="dialog-body">{children}</div>
      <Problem text={action.error} />
      <div class="buttons">
        <button ref={cancel} type="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" class={isDangerous ? 'danger' : 'primary'} aria-busy={action.isBusy} onClick={onConfirm}>
          {verb}
        </button>
      </div>
    </dialog>
  );
}

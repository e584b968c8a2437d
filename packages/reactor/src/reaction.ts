import type { Dict, Value } from '@brine/values';

export const KINDS = ['local', 'runner', 'wheel', 'caller'] as const;

/** Where something was written. A file that is missing has no line, and a template's fault has no ID. */
export interface Origin {
  readonly file: string;
  readonly line: number | null;
  readonly id: string | null;
}

/** One thing to do about an event. */
export interface Reaction extends Origin {
  readonly kind: (typeof KINDS)[number];
  readonly fun: string;
  readonly args: Value[];
  readonly kwargs: Dict;
  /** For `local`: `tgt`, `tgt_type`, `ret` and the other terms of the job. */
  readonly terms: Dict;
}

/** An event that is read from a log, which must know when it is finished with: when each hold has been released. */
export interface Occasion {
  hold(): void;
  release(): void;
  /** Takes the place of the host's. */
  perform(reaction: Reaction): Promise<void>;
}

export interface Fault extends Origin {
  readonly reason: string;
}

/** What an event's files came to. */
export interface Rendering {
  readonly reactions: Reaction[];
  readonly faults: Fault[];
}

/** For the trip between processes. */
export function renderingToValue({ reactions, faults }: Rendering): Value[] {
  return [
    reactions.map(({ file, line, id, kind, fun, args, kwargs, terms }) => [
      file,
      line,
      id,
      kind,
      fun,
      args,
      kwargs,
      terms,
    ]),
    faults.map(({ file, line, id, reason }) => [file, line, id, reason]),
  ];
}

export function renderingFromValue(value: Value): Rendering {
  const [reactions, faults] = value as [Value[][], Value[][]];
  return {
    reactions: reactions.map(
      ([file, line, id, kind, fun, args, kwargs, terms]) =>
        ({ file, line, id, kind, fun, args, kwargs, terms }) as Reaction,
    ),
    faults: faults.map(([file, line, id, reason]) => ({ file, line, id, reason }) as Fault),
  };
}

import { decodeBody } from '@brine/events';
import { errorMessage } from '@brine/host';
import type { Context } from '@brine/plugin';
import { asBuffer, type Bytes, dict, SourceError, type Value } from '@brine/values';
import { type Declared, inOrder, type KeywordsOf, readReactions } from './declarations.ts';
import { SLOW_MS } from './lane.ts';
import { type Fault, type Rendering, renderingToValue } from './reaction.ts';
import { readSources, type Source } from './sources.ts';

/** A worker's way to the `Lane` that started it. */
export interface LaneLink {
  call(service: string): Value;
  tell(service: string, argument: Value): void;
}

/** A worker's task: takes a batch of events, and reports each as soon as it is rendered. A slow one ends the batch. */
export function renderBatch(context: Context, keywordsOf: KeywordsOf, lane: LaneLink): null {
  // Files are read once for a batch, and after its events were fired, so no event meets an outdated file.
  const sources = new Map<string, Source[]>();
  const sourcesOf = (reference: string): Source[] => {
    const found = sources.get(reference) ?? readSources(reference, context.files);
    sources.set(reference, found);
    return found;
  };
  let started = performance.now();
  for (const [body, references] of lane.call('take') as [Bytes, string[]][]) {
    const rendering = renderEvent(asBuffer(body), references, { context, keywordsOf, sourcesOf });
    const finished = performance.now();
    lane.tell('rendered', [renderingToValue(rendering), finished - started > SLOW_MS]);
    if (performance.now() - started > SLOW_MS) break;
    started = finished;
  }
  return null;
}

interface Tools {
  readonly context: Context;
  readonly keywordsOf: KeywordsOf;
  sourcesOf(reference: string): Source[];
}

/** A file with a fault gives no reactions; the event's other files still do. */
function renderEvent(body: Buffer, references: string[], { context, keywordsOf, sourcesOf }: Tools): Rendering {
  const [byId, faults] = [new Map<string, Declared[]>(), [] as Fault[]];
  const attempt = (file: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      faults.push(faultOf(error, file));
    }
  };
  const warn = (message: string): void => context.warn(message);
  const render = (source: Source): void => {
    // Decoded for each file, since a template may change `data`.
    const rendered = context.renderer.renderData({ ...source, variables: dict({ ...decodeBody(body) }) });
    for (const [id, declared] of readReactions(rendered, source.path, { keywordsOf, warn })) {
      const earlier = byId.get(id)?.[0]?.reaction.file ?? source.path;
      if (earlier !== source.path) warn(`${source.path}: the ID '${id}' replaces the one in ${earlier}`);
      byId.set(id, declared);
    }
  };
  for (const reference of references) {
    attempt(reference, () => {
      const sources = sourcesOf(reference);
      if (sources.length === 0) throw new Error('There is no such file');
      for (const source of sources) attempt(source.path, () => render(source));
    });
  }
  return { reactions: inOrder([...byId.values()].flat()), faults };
}

function faultOf(error: unknown, file: string): Fault {
  if (!(error instanceof SourceError)) return { file, line: null, id: null, reason: errorMessage(error) };
  return { file: error.position.file, line: error.position.line, id: null, reason: error.reason };
}

import type { Rendered } from '@brine/plugin';
import { compareText, Dict, didYouMean, repr, SourceError, str, typeName, type Value } from '@brine/values';
import { ArgumentError, type KeywordsOf, readArguments } from './arguments.ts';
import { KINDS, type Reaction } from './reaction.ts';

export type { KeywordsOf };

export interface Declared {
  readonly reaction: Reaction;
  readonly order: Value | undefined;
  readonly name: string;
}

interface Reading {
  readonly keywordsOf: KeywordsOf;
  warn(message: string): void;
}

/** The reactions of one rendered file, by ID. Throws `SourceError`. */
export function readReactions({ data, locate }: Rendered, file: string, reading: Reading): Map<string, Declared[]> {
  const top = { file, line: 1, column: 1 };
  if (!(data instanceof Dict)) throw new SourceError(`A reactor file must be a dictionary, not ${typeName(data)}`, top);
  const found = new Map<string, Declared[]>();
  for (const [key, body] of data) {
    const [id, position] = [str(key), locate(data, key) ?? top];
    if (id.startsWith('__')) continue;
    const warn = (message: string): void => reading.warn(`${position.file}:${position.line}: ${message}`);
    try {
      const declare = ({ kind, fun, low }: Call): Declared => {
        const parts = readArguments(kind, fun, id, low, { keywordsOf: reading.keywordsOf, warn });
        const reaction = { file: position.file, line: position.line, id, kind, fun, ...parts };
        return { reaction, order: low.get('order'), name: str(low.get('name') ?? id) };
      };
      found.set(id, callsIn(body).flatMap(expandNames).map(declare));
    } catch (error) {
      throw error instanceof ArgumentError ? new SourceError(`In '${id}': ${error.message}`, position) : error;
    }
  }
  return found;
}

/** As Salt sorts them: by `order`, and then by kind, name and function, whatever their place in the file. */
export function inOrder(declared: Declared[]): Reaction[] {
  const label = ({ reaction, name }: Declared): string => reaction.kind + name + reaction.fun;
  return declared.sort((a, b) => rank(a) - rank(b) || compareText(label(a), label(b))).map(({ reaction }) => reaction);
}

const UNORDERED = 1e9;

function rank({ order }: Declared): number {
  if (order === 'first') return 0;
  if (order === 'last') return 2 * UNORDERED;
  if (typeof order !== 'number') return UNORDERED;
  return order < 0 ? 2 * UNORDERED + order : order;
}

interface Call {
  readonly kind: Reaction['kind'];
  readonly fun: string;
  /** The keys under the function's name. */
  readonly low: Dict;
}

function callsIn(body: Value): Call[] {
  if (typeof body === 'string') return [readCall(body, [])];
  if (!(body instanceof Dict)) throw new ArgumentError('expected a function, such as local.state.apply');
  return [...body].filter(([key]) => !str(key).startsWith('__')).map(([key, items]) => readCall(str(key), items ?? []));
}

/** The function follows the kind after a dot, or stands alone in the list. */
function readCall(heading: string, items: Value): Call {
  const [prefix = '', ...rest] = heading.split('.');
  const kind = prefix === 'cmd' ? 'local' : KINDS.find((known) => known === prefix);
  if (!kind) {
    const hint = didYouMean(prefix, KINDS) || ` It must start with one of ${KINDS.join(', ')}.`;
    throw new ArgumentError(`'${heading}' is not a reaction.${hint}`);
  }
  if (!Array.isArray(items)) throw new ArgumentError(`the arguments of ${heading} must be a list, each after a dash`);
  const [names, low] = [rest.length > 0 ? [rest.join('.')] : [], new Dict()];
  for (const item of items) {
    if (item instanceof Dict) low.update(item);
    else names.push(str(item));
  }
  const [fun, surplus] = names;
  if (fun === undefined) throw new ArgumentError(`${heading} names no function`);
  if (surplus !== undefined) throw new ArgumentError(`${repr(surplus)} is not an argument. Is a colon missing?`);
  return { kind, fun, low };
}

function expandNames(call: Call): Call[] {
  const names = call.low.pop('names');
  if (names === undefined) return [call];
  if (!Array.isArray(names) || names.some((name) => name instanceof Dict)) {
    throw new ArgumentError("'names' must be a list of plain names");
  }
  return names.map((name) => ({ ...call, low: call.low.copy().set('name', name) }));
}

import { PyError, Tuple, truthy, type Value } from '@brine/values';
import { checkListLength, LIMITS } from '../limits.ts';
import { Callable, define } from '../python/callable.ts';
import { buildDict, Range } from '../python/collections.ts';
import { asIndex } from '../python/convert.ts';
import { Markup } from '../python/markup.ts';
import { randomBelow } from '../python/numbers.ts';
import { type Protocol, TemplateObject, typeError, valueError } from '../python/object.ts';
import { capitalize } from '../python/text.ts';
import { Namespace } from '../runtime/namespace.ts';

function range(args: Value[]): Range {
  if (args.length === 0) throw typeError('range expected at least 1 argument, got 0');
  if (args.length > 3) throw typeError(`range expected at most 3 arguments, got ${args.length}`);
  const numbers = (args.length === 1 ? [0, ...args] : args).map(asIndex);
  const [start = 0, stop = 0, step = 1] = numbers;
  if (step === 0) throw valueError('range() arg 3 must not be zero');
  const result = new Range(start, stop, step);
  if (result.length() > LIMITS.rangeItems) {
    throw new PyError(
      'OverflowError',
      `Range too big. The sandbox blocks ranges larger than MAX_RANGE (${LIMITS.rangeItems}).`,
    );
  }
  if (!numbers.every(Number.isSafeInteger))
    throw new PyError('OverflowError', "a range's bounds must be below 2 ** 53");
  return result;
}

class Cycler extends TemplateObject implements Protocol {
  readonly typeName = 'Cycler';
  private readonly items: readonly Value[];
  private position = 0;

  constructor(items: readonly Value[]) {
    super();
    if (items.length === 0) throw new PyError('RuntimeError', 'at least one item has to be provided');
    this.items = items;
  }

  attribute(name: string): Value | undefined {
    if (name === 'current') return this.items[this.position];
    if (name === 'items') return new Tuple(this.items);
    if (name === 'pos') return this.position;
    if (name === 'next') return define(name, [], () => this.moveTo(this.position + 1));
    if (name !== 'reset') return undefined;
    return define(name, [], () => {
      this.moveTo(0);
      return null;
    });
  }

  private moveTo(position: number): Value {
    const item = this.items[this.position] as Value;
    this.position = position % this.items.length;
    return item;
  }
}

function joiner(separator: Value): Callable {
  let calls = 0;
  return define('joiner', [], () => (calls++ === 0 ? '' : separator));
}

const FILLER =
  'lorem ipsum dolor sit amet consectetur adipiscing elit sed tempor labore magna aliqua enim minim veniam';
const SENTENCE_WORDS = 12;

function lipsum(count: Value, html: Value, least: Value, most: Value): Value {
  const [paragraphCount, min, max] = [asIndex(count), asIndex(least), asIndex(most)];
  if (max <= min) throw valueError('lipsum() needs min to be less than max');
  checkListLength(Math.max(1, paragraphCount) * Math.max(1, max));
  const words = FILLER.split(' ');
  const paragraphs = Array.from({ length: paragraphCount }, () => {
    const chosen = Array.from({ length: min + randomBelow(max - min) }, () => words[randomBelow(words.length)]);
    const sentences: string[] = [];
    while (chosen.length > 0) sentences.push(`${capitalize(chosen.splice(-SENTENCE_WORDS).join(' '))}.`);
    return sentences.join(' ');
  });
  return truthy(html) ? new Markup(paragraphs.map((text) => `<p>${text}</p>`).join('\n')) : paragraphs.join('\n\n');
}

export const GLOBALS: readonly Callable[] = [
  define('range', ['*args'], range),
  new Callable('dict', buildDict),
  new Callable('namespace', (args, kwargs) => new Namespace(buildDict(args, kwargs))),
  define('cycler', ['*items'], (items) => new Cycler(items)),
  define('joiner', [['sep', ', ']], joiner),
  define(
    'lipsum',
    [
      ['n', 5],
      ['html', true],
      ['min', 20],
      ['max', 100],
    ],
    lipsum,
  ),
];

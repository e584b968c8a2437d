import type { Kind, Use } from './findings.ts';

// Rendering would run the tree's commands, and would show only the branches that one minion takes. So this reads text.

/** Stands for whatever a template computes. */
const COMPUTED = '\ufffd';
const DOTTED = /^\w+\.\w+$/;

const keepLines = (text: string): string => text.replace(/[^\n]+/g, '');
const withoutComments = (text: string): string => text.replace(/\{#.*?#\}/gs, keepLines);

/** Gives the line of each offset. Offsets must come in order. */
export function lineCounter(text: string): (offset: number) => number {
  let [line, counted] = [1, 0];
  return (offset) => {
    for (; counted < offset; counted++) if (text[counted] === '\n') line++;
    return line;
  };
}

/** The functions that a Jinja template calls. */
export function templateCalls(source: string): Use[] {
  const text = withoutComments(source);
  const lineAt = lineCounter(text);
  const CALL = /(?<![\w.])(?:salt|__salt__)(?:\[\s*['"](\w+\.\w+)['"]\s*\]|\.(\w+\.\w+)\s*\()/g;
  return [...text.matchAll(/\{\{.*?\}\}|\{%.*?%\}/gs)].flatMap((tag) =>
    [...tag[0].matchAll(CALL)].map(
      (call): Use => ({ kind: 'function', name: (call[1] ?? call[2]) as string, line: lineAt(tag.index + call.index) }),
    ),
  );
}

/** The renderers on the `#!` line. */
export function renderersOf(text: string): string[] {
  const pipe = /^#!(?!\/)(.*)/
    .exec(text)?.[1]
    ?.trim()
    .replace(/^(yaml|json|yamlex)_(jinja|mako|wempy)$/, '$2|$1');
  return pipe ? pipe.split('|').map((part) => part.trim().split(' ')[0] as string) : [];
}

interface Block {
  readonly line: number;
  readonly indent: number;
  /** What stands before the colon, without any `- `. */
  readonly key: string;
  readonly value: string;
  readonly isItem: boolean;
  readonly children: Block[];
}

/** The YAML's lines, nested by their indentation, with the template's own parts left out. */
function outline(source: string): Block[] {
  const text = withoutComments(source)
    .replace(/\{%[-+]?\s*(?:load_\w+\s|set\s+\w+\s*-?%\}).*?\{%[-+]?\s*end(?:load|set)\s*-?%\}/gs, keepLines)
    .replace(/\{%.*?%\}/gs, keepLines)
    .replace(/\{\{.*?\}\}/gs, (expression) => COMPUTED + keepLines(expression).replaceAll('\n', '\n#'));
  const top: Block = { line: 0, indent: -1, key: '', value: '', isItem: false, children: [] };
  const open = [top];
  for (const [index, written] of text.split('\n').entries()) {
    const [, space = '', dash, rest = ''] = /^( *)(- +)?(.*)/.exec(written.replace(/(?:^|\s)#.*/, '').trimEnd()) ?? [];
    // A macro's call may stand at any indentation.
    if (rest === '' || rest === COMPUTED) continue;
    const [key = '', value = ''] = rest.split(/:(?: +(.*))?$/s).map((part) => part?.replace(/^(['"])(.*)\1$/, '$2'));
    // An item belongs to the key above it, even at the same indentation.
    const block = {
      line: index + 1,
      indent: space.length + (dash ? 0.5 : 0),
      key,
      value,
      isItem: Boolean(dash),
      children: [],
    };
    while ((open.at(-1) as Block).indent >= block.indent) open.pop();
    (open.at(-1) as Block).children.push(block);
    open.push(block);
  }
  return top.children;
}

/** The states that an SLS declares, and what their arguments name. */
export function declaredStates(text: string): Use[] {
  const ids = outline(text).flatMap((id) =>
    id.key === 'extend' ? id.children : ['include', 'exclude'].includes(id.key) ? [] : id,
  );
  return ids.flatMap((id) => {
    const inline = /^\{?\s*['"]?(\w+\.\w+)['"]?(?::|$)/.exec(id.value)?.[1];
    if (inline) return [declared(inline, id.line)];
    return id.children.flatMap((state) => {
      const bare = state.children.find((item) => item.isItem && /^\w+$/.test(item.key) && isBare(item))?.key;
      const name = /^\w+$/.test(state.key) && bare ? `${state.key}.${bare}` : state.key;
      if (state.isItem || !/^\w+(?:\.\w+){1,2}$/.test(name)) return [];
      return [declared(name, state.line), ...namedByArguments(name, id, state.children)];
    });
  });
}

const isBare = ({ value, children }: Block): boolean => value === '' && children.length === 0;

const REACTIONS = new Map<string, Kind>([
  ['local', 'function'],
  ['cmd', 'function'],
  ['caller', 'function'],
  ['runner', 'runner'],
  ['wheel', 'wheel'],
]);

/** A name of three parts is a reaction, such as `local.state.apply`. */
function declared(name: string, line: number): Use {
  const [first = '', ...rest] = name.split('.');
  const kind = rest.length === 2 && REACTIONS.get(first);
  return kind ? { kind, name: rest.join('.'), line } : { kind: 'state', name, line };
}

const CALLERS = new Map<string, Kind>([
  ['module.run', 'function'],
  ['module.wait', 'function'],
  ['salt.function', 'function'],
  ['salt.runner', 'runner'],
  ['salt.wheel', 'wheel'],
]);

function namedByArguments(state: string, id: Block, items: readonly Block[]): Use[] {
  const uses = items.flatMap(({ key, value, line, children }): Use[] => {
    if (key === 'template' && /^(?!None$|False$)\w+$/i.test(value)) return [{ kind: 'renderer', name: value, line }];
    const checks = key === 'onlyif' || key === 'unless' ? children.filter((check) => check.key === 'fun') : [];
    return checks.map((check) => ({ kind: 'function', name: check.value, line: check.line }));
  });
  const kind = CALLERS.get(state);
  if (!kind) return uses;
  const keyed = items.filter(({ key }) => DOTTED.test(key)).map(({ key, line }) => ({ kind, name: key, line }));
  const given = items.find(({ key }) => key === 'name');
  const named = { kind, name: given?.value ?? id.key, line: (given ?? id).line };
  return [...uses, ...(keyed.length > 0 ? keyed : [named])].filter(
    (use) => use.kind === 'renderer' || DOTTED.test(use.name),
  );
}

import type { Context } from '@brine/plugin';
import { Dict, traverse, type Value } from '@brine/values';

const SLOT = '__slot__:';
const SALT_SLOT = `${SLOT}salt:`;

/**
 * Replaces each slot among the arguments by what its function returns, changing lists and dicts in place.
 * As in Salt, a slot may be an argument, a member of one, or a value of a dict within a list.
 */
export function fillSlots(context: Context, args: Dict): void {
  const fill = (value: Value): Value =>
    typeof value === 'string' && value.startsWith(SLOT) ? evaluate(context, value) : value;
  const fillMembers = (value: Value): Value => {
    if (value instanceof Dict) value.each((member, key) => typeof member === 'string' && value.set(key, fill(member)));
    return fill(value);
  };
  args.each((value, key) => args.set(key, Array.isArray(value) ? value.map(fillMembers) : fillMembers(value)));
}

/** Evaluates `__slot__:salt:module.function(arg, key=value).path.in.result ~ text to append`. */
function evaluate(context: Context, slot: string): Value {
  const call = slot.startsWith(SALT_SLOT) ? parseCall(slot.slice(SALT_SLOT.length)) : undefined;
  if (!call || !context.functions.get(call.name)) {
    const problem = call ? `there is no function '${call.name}'` : `write it as ${SALT_SLOT}module.function(arguments)`;
    context.warn(`A slot is left as text: ${problem}.`);
    return slot;
  }
  const [selector = '', ...appended] = call.rest.split('~');
  const returned = context.call(call.name, call.args, call.kwargs);
  const dot = selector.indexOf('.');
  const value = dot < 0 ? returned : (traverse(returned, selector.slice(dot + 1).trim(), '.') ?? null);
  if (appended.length === 0) return value;
  if (typeof value === 'string')
    return (
      value +
      appended
        .join('~')
        .trim()
        .replace(/^(["'])(.*)\1$/s, '$2')
    );
  context.warn(`The text after '~' in a slot is ignored, since '${call.name}' did not give text.`);
  return value;
}

interface Call {
  readonly name: string;
  readonly args: string[];
  readonly kwargs: Dict;
  /** What follows the closing bracket. */
  readonly rest: string;
}

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|\S/gs;

/** Every argument is text. Quotes and backslashes work as in a shell, and spaces outside quotes are dropped. */
function parseCall(text: string): Call | undefined {
  const open = text.indexOf('(');
  if (open < 0) return undefined;
  const call = { name: text.slice(0, open).trim(), args: [] as string[], kwargs: new Dict() };
  const inside = text.slice(open + 1);
  let key: string | undefined;
  let word: string | undefined;
  let depth = 0;
  for (const { 0: token, index } of inside.matchAll(TOKEN)) {
    if (depth > 0 || !',)='.includes(token)) {
      depth += Number('([{'.includes(token)) - Number(')]}'.includes(token));
      word = (word ?? '') + unquote(token);
      continue;
    }
    if (token !== '=' && key) call.kwargs.set(key, word ?? '');
    else if (token !== '=' && word !== undefined) call.args.push(word);
    if (token === ')') return { ...call, rest: inside.slice(index + 1) };
    [key, word] = [token === '=' ? word : undefined, undefined];
  }
  return undefined;
}

function unquote(token: string): string {
  const [first] = token;
  if (token.length === 1) return token;
  if (first === '\\') return token.slice(1);
  return token.slice(1, -1).replace(/\\(.)/gs, (escaped, char) => (char === first || char === '\\' ? char : escaped));
}

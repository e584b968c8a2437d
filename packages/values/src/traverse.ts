import { Dict, Float, int, type Value } from './model.ts';

/**
 * Looks up a path such as `users:0:name`, as `pillar.get` does. Gives undefined when there is nothing there.
 * In a list, a step names the key of a member dict first, and an index second.
 */
export function traverse(data: Value, path: Value, delimiter = ':'): Value | undefined {
  const steps = typeof path === 'string' ? path.split(delimiter) : Array.isArray(path) ? path : [path];
  let current: Value | undefined = data;
  for (const step of steps) {
    if (current instanceof Dict) current = stepIntoDict(current, step);
    else if (Array.isArray(current)) current = stepIntoList(current, step);
    else return undefined;
  }
  return current;
}

function stepIntoDict(dict: Dict, step: Value): Value | undefined {
  const found = dict.get(step);
  if (found !== undefined || typeof step !== 'string') return found;
  const key = scalarKey(step);
  return key === undefined ? undefined : dict.get(key);
}

function stepIntoList(list: Value[], step: Value): Value | undefined {
  const key = typeof step === 'string' && INTEGER.test(step) ? Number(step) : step;
  for (const member of list) {
    if (member instanceof Dict && member.has(key)) return member.get(key);
  }
  return typeof key === 'number' ? list.at(key) : undefined;
}

const INTEGER = /^\s*[-+]?\d+\s*$/;

/** The key that YAML would have made of this text, so that `ports:80` finds `{80: ...}`. */
function scalarKey(text: string): Value | undefined {
  if (INTEGER.test(text)) return int(BigInt(text));
  if (/^[-+]?\d+\.\d*$/.test(text)) return new Float(Number(text));
  if (/^(?:[Yy]es|YES|[Tt]rue|TRUE|[Oo]n|ON)$/.test(text)) return true;
  if (/^(?:[Nn]o|NO|[Ff]alse|FALSE|[Oo]ff|OFF)$/.test(text)) return false;
  if (/^(?:[Nn]ull|NULL|None|~)$/.test(text)) return null;
  return /^(['"]).*\1$/.test(text) ? text.slice(1, -1) : undefined;
}

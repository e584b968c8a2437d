import { Dict, str, typeName, type Value } from '@brine/values';
import { field, firstEntry, isBookkeeping } from '../high.ts';
import { REFERENCE_LISTS } from '../keywords.ts';
import type { Problems, Spot } from '../problems.ts';

/** Salt 3006 checks only these requisites. For the others, what it runs is accepted although 3008 rejects it. */
const STRICT: ReadonlySet<Value> = new Set(['require', 'watch', 'prereq', 'onchanges']);

/** Reports every state whose shape is wrong. The later stages pass over what is reported here. */
export function verifyHigh(high: Dict, problems: Problems, warn: (message: string) => void): void {
  for (const [id, body] of high) {
    if (isBookkeeping(id)) continue;
    if (body instanceof Dict) new StateVerifier(id, body, problems, warn).verify();
    else problems.add(`The type ${str(id)} in ${str(body)} is not formatted as a dictionary`);
  }
}

class StateVerifier {
  private readonly id: Value;
  private readonly body: Dict;
  private readonly problems: Problems;
  private readonly warn: (message: string) => void;

  constructor(id: Value, body: Dict, problems: Problems, warn: (message: string) => void) {
    this.id = id;
    this.body = body;
    this.problems = problems;
    this.warn = warn;
  }

  private get sls(): string {
    return field(this.body, '__sls__');
  }

  private get place(): string {
    return `'${str(this.id)}' in SLS '${this.sls}'`;
  }

  verify(): void {
    if (typeof this.id !== 'string') {
      this.fault(
        `ID ${this.place} is not formed as a string, but is type ${typeName(this.id)}. It may need to be quoted.`,
      );
    }
    for (const [module, args] of this.body) {
      if (isBookkeeping(module)) continue;
      if (args === null) {
        this.fault(
          `ID ${this.place} contains a short declaration (${str(module)}) with a trailing colon. ` +
            'When not passing any arguments to a state, the colon must be omitted.',
        );
      } else if (Array.isArray(args) && typeof module === 'string') this.verifyDeclaration(module, args);
      else this.fault(`State ${this.place} is not formed as a list`);
    }
  }

  private verifyDeclaration(module: string, args: Value[]): void {
    const functions = module.includes('.') ? [module.slice(module.indexOf('.') + 1)] : [];
    for (const arg of args) {
      if (arg instanceof Dict) this.verifyArgument(arg);
      if (typeof arg !== 'string') continue;
      functions.push(arg);
      if (arg.trim().includes(' ')) {
        this.fault(
          `The function "${arg}" in state "${str(this.id)}" in SLS "${this.sls}" has whitespace, a function with ` +
            'whitespace is not supported, perhaps this is an argument that is missing a ":"',
        );
      }
    }
    if (functions.length > 1) {
      const choice = `Please choose one of the following: ${functions.join(', ')}`;
      this.fault(`Too many functions declared in state ${this.place}. ${choice}`);
    } else if (functions.length === 0 && (module === 'require' || module === 'watch')) {
      // Salt 3006 runs such a tree.
      this.warn(`'${module}' in state ${this.place} is ignored: indent it as an argument of the state's function.`);
    } else if (functions.length === 0) this.fault(`No function declared in state ${this.place}`);
  }

  private verifyArgument(arg: Dict): void {
    const key = arg.firstKey() ?? null;
    const value = arg.get(key) ?? null;
    if (key === 'names') this.verifyNames(value, [arg, key]);
    const strict = STRICT.has(key);
    if (!REFERENCE_LISTS.has(key) || (value === null && !strict)) return;
    if (Array.isArray(value)) {
      for (const [index, reference] of value.entries()) this.verifyReference(reference, [value, index], strict);
    } else this.fault(`The ${str(key)} statement in state ${this.place} needs to be formed as a list`, [arg, key]);
    if (strict && arg.size > 1) {
      this.fault(`Multiple dictionaries defined in argument of state ${this.place}`, [arg, key]);
    }
  }

  private verifyNames(names: Value, spot: Spot): void {
    if (!Array.isArray(names)) {
      this.fault(`The 'names' argument in state ${this.place} needs to be formed as a list`, spot);
      return;
    }
    for (const [index, entry] of names.entries()) {
      const [name, overrides = []] = firstEntry(entry) ?? [entry];
      if (Array.isArray(overrides) && overrides.every((override) => override instanceof Dict)) continue;
      const subject = `The arguments of name '${str(name)}' in state ${this.place}`;
      this.fault(`${subject} need to be formed as a list`, [names, index]);
    }
  }

  private verifyReference(reference: Value, spot: Spot, strict: boolean): void {
    if (typeof reference === 'string') return;
    const entry = firstEntry(reference);
    if (!entry) {
      const subject = `Requisite declaration ${str(reference)} in state ${str(this.id)} in SLS ${this.sls}`;
      this.fault(`${subject} is not formed as a single key dictionary`, spot);
      return;
    }
    const [kind, target] = [str(entry[0]), entry[1]];
    if (reference instanceof Dict && reference.size > 1) {
      this.warn(
        `In state ${this.place}, what follows '${kind}: ${str(target)}' in its mapping is ignored: add a dash.`,
      );
    }
    if (strict && kind.includes('.')) {
      this.fault(
        `Invalid requisite type '${kind}' in state '${str(this.id)}', in SLS '${this.sls}'. ` +
          `Requisite types must not contain dots, did you mean '${kind.split('.')[0]}'?`,
        spot,
      );
    }
    if (Array.isArray(target) || target instanceof Dict) {
      this.fault(`Illegal requisite "${str(target)}" in SLS "${this.sls}", please check your syntax.\n`, spot);
    }
  }

  private fault(message: string, ...spots: Spot[]): void {
    const names = this.body.values().flatMap((args) => (Array.isArray(args) ? args : []));
    for (const name of [this.id, this.sls, ...names.map((arg) => firstEntry(arg)?.[1] ?? null)]) {
      this.problems.malformed.add(name);
    }
    this.problems.add(message, this.problems.siteOf(this.body, this.id, ...spots));
  }
}

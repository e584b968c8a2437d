import { compileGlob, Dict, deepCopy, hasGlob, str, type Value } from '@brine/values';
import { type Declaration, declarations, field, firstEntry, firstKey, listUnder, singleton } from '../high.ts';
import type { Problems, Site, Spot } from '../problems.ts';
import type { Exclusions } from './exclude.ts';
import { extendDeclaration, reportUnknownTarget } from './extend.ts';
import type { HighIndex } from './high-index.ts';

const REVERSED = ['require', 'watch', 'onfail', 'onchanges', 'prereq'];
const REVERSE_KEYS: ReadonlySet<Value> = new Set([...REVERSED.map((kind) => `${kind}_in`), 'use', 'use_in']);
const NOT_LENT: ReadonlySet<Value> = new Set([...REVERSE_KEYS, ...REVERSED, 'onfail_stop', 'name', 'names']);

/**
 * Salt adds a requisite to a list's first target again for each later target, and its low state shows the repeats.
 * They change nothing and grow with the square of the list, so they are kept for short lists only.
 */
const MAX_REPEATED_TARGETS = 100;

interface Target {
  readonly module: string;
  readonly name: Value;
  readonly spot: Spot;
}

/** The arguments that one target is to gain, and the last state that asked. */
interface Addition {
  readonly args: Value[];
  author: Declaration;
  spot: Spot;
}

export interface ReverseInputs {
  readonly index: HighIndex;
  readonly exclusions: Exclusions;
  readonly problems: Problems;
  readonly disabled: readonly string[];
  warn(message: string): void;
}

/** Turns each `_in` requisite into the plain one on its target, and copies arguments for `use` and `use_in`. */
export function applyReverseRequisites(inputs: ReverseInputs): void {
  const reverser = new Reverser(inputs);
  for (const declaration of declarations(inputs.index.high)) {
    for (const arg of declaration.args) {
      const key = firstKey(arg);
      if (key !== undefined && REVERSE_KEYS.has(key)) reverser.collect(declaration, arg as Dict, str(key));
    }
  }
  reverser.apply();
}

class Reverser {
  private readonly inputs: ReverseInputs;
  /** By the target's ID or name, then by its module. All are applied last, so that `use` does not chain. */
  private readonly additions = new Map<Value, Map<string, Addition>>();

  constructor(inputs: ReverseInputs) {
    this.inputs = inputs;
  }

  collect(author: Declaration, arg: Dict, key: string): void {
    const { disabled, exclusions, warn } = this.inputs;
    if (disabled.includes(key)) {
      warn(`The ${key} requisite has been disabled, Ignoring.`);
      return;
    }
    const isUse = key.startsWith('use');
    if (!isUse && exclusions.covers(author.id, author.body)) return;
    const items = arg.get(key) ?? null;
    const kind = key.replace(/_in$/, '');
    if (!Array.isArray(items) && (isUse || !(items instanceof Dict))) {
      if (items !== null) warn(`${key} in ${describe(author)} is ignored, since it is not a list.`);
      return;
    }
    for (const target of this.targets(author, key, items)) {
      if (isUse) this.collectUse(author, key, target);
      else this.requisiteList(author, target, kind).push(singleton(author.module, author.id));
    }
  }

  apply(): void {
    const { index, problems, warn } = this.inputs;
    for (const [name, byModule] of this.additions) {
      for (const [position, [module, { args, author, spot }]] of [...byModule].entries()) {
        const found = this.resolve(name, module);
        for (const target of found) extendDeclaration(index, target, found.length > 1 ? deepCopy(args) : args);
        if (found.length > 0) continue;
        // Salt checks a name only under the first module that it is given with.
        if (position === 0) reportUnknownTarget(index, name, author.body, this.site(author, spot), problems);
        else warn(`'${module}: ${str(name)}' in ${describe(author)} matches no state, and is ignored.`);
      }
    }
  }

  private resolve(name: Value, module: string): Declaration[] {
    const { index } = this.inputs;
    const exact = this.lookUp(name, module);
    if (exact.length > 0 || typeof name !== 'string' || !hasGlob(name)) return exact.length === 1 ? exact : [];
    const matches = compileGlob(name);
    const nameOf = ({ args }: Declaration): Value | undefined =>
      args.map((arg) => (arg instanceof Dict ? arg.get('name') : undefined)).findLast((one) => one !== undefined);
    return declarations(index.high).filter(
      (one) => one.module === module && (matches(str(one.id)) || matches(str(nameOf(one) ?? one.id))),
    );
  }

  private lookUp(name: Value, module: string): Declaration[] {
    const { index } = this.inputs;
    const byId = index.byId(name, module);
    return byId ? [byId] : index.byArgument(name, module);
  }

  private targets(author: Declaration, key: string, items: Value[] | Dict): Target[] {
    if (items instanceof Dict) {
      return [...items].flatMap(([module, name]) => this.target(author, key, str(module), name, [items, module]));
    }
    const all: Target[] = [];
    let sofar: Target[] = [];
    for (const [position, item] of items.entries()) {
      const spot: Spot = [items, position];
      const [module, name] = firstEntry(item) ?? this.bareTarget(author, key, item) ?? [];
      if (module === undefined || name === undefined) continue;
      if (module === 'sls' || items.length > MAX_REPEATED_TARGETS || sofar.length > MAX_REPEATED_TARGETS) sofar = [];
      sofar = sofar.concat(this.target(author, key, str(module), name, spot));
      for (const target of sofar) all.push(target);
    }
    return all;
  }

  private target(author: Declaration, key: string, module: string, name: Value, spot: Spot): Target[] {
    if (module === 'sls') return this.inputs.index.inSls(str(name)).map((one) => ({ ...one, name: one.id, spot }));
    if (!module.includes('.')) return [{ module, name, spot }];
    this.inputs.problems.add(
      `Invalid requisite in ${key.split('_')[0]}: ${module} for ${str(name)}, in SLS '${field(author.body, '__sls__')}'. ` +
        `Requisites must not contain dots, did you mean '${module.split('.')[0]}'?`,
      this.site(author, spot),
    );
    return [];
  }

  /** The first state with this ID, or else with this name. Salt passes over one that matches nothing. */
  private bareTarget(author: Declaration, key: string, name: Value): [Value, Value] | undefined {
    const { index, warn } = this.inputs;
    const found = index.under(name)[0] ?? index.byName(name);
    if (!found) warn(`'${str(name)}' under ${key} in ${describe(author)} matches no state, and is ignored.`);
    return found && [found.module, found.id];
  }

  private collectUse(author: Declaration, key: string, { name, module, spot }: Target): void {
    const others = this.lookUp(name, module);
    if (others.length === 0) {
      this.inputs.warn(
        `'${module}: ${str(name)}' under ${key} in ${describe(author)} matches no state, and is ignored.`,
      );
    }
    for (const other of others) {
      const [lender, borrower] = key === 'use' ? [other, author] : [author, other];
      const own = new Set(borrower.args.map(soleKey));
      const lent = lender.args.filter((arg) => {
        const argument = soleKey(arg);
        return argument !== undefined && !NOT_LENT.has(argument) && !own.has(argument);
      });
      this.addition(author, { name: borrower.id, module: borrower.module, spot }).args.push(...lent);
    }
  }

  private requisiteList(author: Declaration, target: Target, kind: string): Value[] {
    const { args } = this.addition(author, target);
    let holder = args.find((arg) => firstKey(arg) === kind) as Dict | undefined;
    if (!holder) {
      holder = new Dict();
      args.push(holder);
    }
    return listUnder(holder, kind);
  }

  private addition(author: Declaration, { name, module, spot }: Target): Addition {
    const byModule = this.additions.get(name) ?? new Map<string, Addition>();
    const addition = Object.assign(byModule.get(module) ?? { args: [] }, { author, spot });
    this.additions.set(name, byModule.set(module, addition));
    return addition;
  }

  private site({ body, id }: Declaration, spot: Spot): Site {
    return this.inputs.problems.siteOf(body, id, spot);
  }
}

function soleKey(arg: Value): Value | undefined {
  return arg instanceof Dict && arg.size === 1 ? arg.firstKey() : undefined;
}

function describe({ id, body }: Declaration): string {
  return `state '${str(id)}' in SLS '${field(body, '__sls__')}'`;
}

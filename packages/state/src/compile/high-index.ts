import { Dict, type Value } from '@brine/values';
import { appendTo, type Declaration, declarations, declarationsOf, field, firstEntry } from '../high.ts';

/** Finds declarations in high data without scanning it for each reference. The tables are built on first use. */
export class HighIndex {
  readonly high: Dict;
  /** Candidates by the value of any argument. An extension may since have replaced that argument. */
  private byValue: Map<Value, Declaration[]> | undefined;
  private bySls: Map<string, Declaration[]> | undefined;

  constructor(high: Dict) {
    this.high = high;
  }

  byId(id: Value, module: string): Declaration | undefined {
    return this.under(id).find((declaration) => declaration.module === module);
  }

  under(id: Value): Declaration[] {
    return Array.isArray(id) || id instanceof Dict ? [] : declarationsOf(id, this.high.get(id));
  }

  /** As in Salt, a state answers to the value of any of its arguments, not of `name` alone. */
  byArgument(value: Value, module: string): Declaration[] {
    return this.withValue(value).filter((found) => found.module === module && hasArgument(found, value));
  }

  byName(name: Value): Declaration | undefined {
    return this.withValue(name).find(({ args }) => args.some((arg) => arg instanceof Dict && arg.get('name') === name));
  }

  inSls(sls: string): Declaration[] {
    if (!this.bySls) {
      this.bySls = new Map();
      for (const found of declarations(this.high)) appendTo(this.bySls, field(found.body, '__sls__'), found);
    }
    return this.bySls.get(sls) ?? [];
  }

  /** Takes note of arguments that a declaration has gained. */
  note(declaration: Declaration, args: readonly Value[]): void {
    if (!this.byValue) return;
    for (const arg of args) {
      const value = firstEntry(arg)?.[1];
      if (typeof value === 'string') appendTo(this.byValue, value, declaration);
    }
  }

  private withValue(value: Value): Declaration[] {
    if (!this.byValue) {
      this.byValue = new Map();
      for (const declaration of declarations(this.high)) this.note(declaration, declaration.args);
    }
    return [...new Map(this.byValue.get(value)?.map((found) => [found.args, found])).values()];
  }
}

function hasArgument({ args }: Declaration, value: Value): boolean {
  return args.some((arg) => arg instanceof Dict && arg.size === 1 && firstEntry(arg)?.[1] === value);
}

import type { Value } from '@brine/values';
import type { Scope } from '../runtime/scope.ts';
import type { NameVisitor } from './names.ts';

/** The slots of one routine. Macros and recursive loops get their own, one level deeper. */
interface Layout {
  size: number;
  readonly level: number;
}

interface Variable {
  readonly layout: Layout;
  readonly slot: number;
}

type Read = (scope: Scope) => Value | undefined;

const UNSET: Read = () => undefined;

/**
 * The variables of one of Jinja's frames: a top level, a block, a macro, a loop's body, a `with` and so on.
 * Each is decided at compile time by its first use there. One that is assigned starts as a copy of the outer
 * frame's; if there is none it starts unset, unless the assignment is conditional, and then it comes from the context.
 * A frame must hear of all its names before any frame within it is made.
 */
export class Frame implements NameVisitor {
  readonly layout: Layout;
  private readonly outer: Frame | undefined;
  private readonly variables = new Map<string, Variable>();
  private readonly written = new Set<string>();
  private readonly initialValues: { readonly slot: number; readonly read: Read }[] = [];

  constructor(outer?: Frame, layout = outer?.layout ?? { size: 0, level: 0 }) {
    this.outer = outer;
    this.layout = layout;
  }

  /** A frame for a routine of its own, which can still read this one's variables. */
  closure(): Frame {
    return new Frame(this, { size: 0, level: this.layout.level + 1 });
  }

  read(name: string): void {
    if (!this.find(name)) this.add(name, (scope) => scope.context.resolve(name));
  }

  write(name: string, conditional: boolean): void {
    this.written.add(name);
    if (this.variables.has(name)) return;
    if (this.find(name)) this.add(name, this.reader(name));
    else if (conditional) this.read(name);
    else this.add(name, UNSET);
  }

  /** A variable that gets its value from outside the frame's body, such as a parameter. */
  declare(name: string): number {
    this.written.add(name);
    return (this.variables.get(name) ?? this.add(name)).slot;
  }

  slotOf(name: string): number {
    return (this.variables.get(name) as Variable).slot;
  }

  reader(name: string): Read {
    const { layout, slot } = this.find(name) as Variable;
    const distance = this.layout.level - layout.level;
    return (scope) => {
      let owner = scope;
      for (let step = 0; step < distance; step++) owner = owner.outer as Scope;
      return owner.slots[slot];
    };
  }

  /** Gives the variables their first values, each time that the frame starts. */
  enter(scope: Scope): void {
    for (const { slot, read } of this.initialValues) scope.slots[slot] = read(scope);
  }

  /** Every name that this frame or one around it assigns. */
  assignedNames(): string[] {
    return [...new Set([...this.written, ...(this.outer?.assignedNames() ?? [])])];
  }

  /** The local variables that an include, an import with context or a scoped block inherits. */
  locals(): (scope: Scope) => [string, Value][] {
    const readers = this.assignedNames().map((name) => ({ name, read: this.reader(name) }));
    return (scope) => {
      const entries: [string, Value][] = [];
      for (const { name, read } of readers) {
        const value = read(scope);
        if (value !== undefined) entries.push([name, value]);
      }
      return entries;
    };
  }

  private find(name: string): Variable | undefined {
    return this.variables.get(name) ?? this.outer?.find(name);
  }

  private add(name: string, read?: Read): Variable {
    const variable = { layout: this.layout, slot: this.layout.size++ };
    this.variables.set(name, variable);
    if (read) this.initialValues.push({ slot: variable.slot, read });
    return variable;
  }
}

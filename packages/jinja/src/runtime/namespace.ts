import { type Dict, repr, str, type Value } from '@brine/values';
import { type Protocol, TemplateObject } from '../python/object.ts';

/** The one object whose attributes `set` may assign, which carries values out of loops. */
export class Namespace extends TemplateObject implements Protocol {
  readonly typeName = 'Namespace';
  readonly members: Dict;

  constructor(members: Dict) {
    super();
    this.members = members;
  }

  attribute(name: string): Value | undefined {
    return this.members.get(name);
  }
  names(): string[] {
    return this.members.keys().map(str);
  }
  override repr(): string {
    return `<Namespace ${repr(this.members)}>`;
  }
}

import { type Dict, repr, type Value } from '@brine/values';
import { type Protocol, TemplateObject, typeError } from '../python/object.ts';
import { Undefined } from '../python/undefined.ts';
import { captured } from './macro.ts';
import type { Scope } from './scope.ts';
import { type Block, renderBlock } from './template.ts';

/** `super` or `self.NAME`: one version of a block, to call. */
class BlockReference extends TemplateObject implements Protocol {
  readonly typeName = 'BlockReference';
  private readonly scope: Scope;
  private readonly name: string;
  private readonly block: Block;
  private readonly level: number;

  constructor(scope: Scope, name: string, block: Block, level: number) {
    super();
    this.scope = scope;
    this.name = name;
    this.block = block;
    this.level = level;
  }

  attribute(name: string): Value | undefined {
    if (name === 'name') return this.name;
    return name === 'super' ? parentBlock(this.scope, this.name, this.level) : undefined;
  }

  call(args: readonly Value[], kwargs: Dict): Value {
    if (args.length + kwargs.size > 0) throw typeError('a block takes no arguments');
    const { context } = this.scope;
    return captured(renderBlock(this.block, context), this.scope, context.autoescape);
  }
}

function referTo(scope: Scope, name: string, level: number): BlockReference | undefined {
  const block = scope.context.blocks.get(name)?.[level];
  return block && new BlockReference(scope, name, block, level);
}

function parentBlock(scope: Scope, name: string, level: number): Value {
  return (
    referTo(scope, name, level + 1) ??
    new Undefined(scope.context.strict, `there is no parent block called ${repr(name)}.`)
  );
}

/** `super`, for the version of a block that `scope` is running. */
export function superOf(scope: Scope, name: string): Value {
  const versions = scope.context.blocks.get(name) ?? [];
  return parentBlock(
    scope,
    name,
    versions.findIndex((block) => block.template === scope.template),
  );
}

/** `self`, whose items are the template's blocks. */
export class TemplateReference extends TemplateObject implements Protocol {
  readonly typeName = 'TemplateReference';
  private readonly scope: Scope;

  constructor(scope: Scope) {
    super();
    this.scope = scope;
  }

  item(key: Value): Value | undefined {
    return typeof key === 'string' ? referTo(this.scope, key, 0) : undefined;
  }
  names(): Iterable<string> {
    return this.scope.context.blocks.keys();
  }
  override repr(): string {
    return `<TemplateReference ${repr(this.scope.template.name ?? null)}>`;
  }
}

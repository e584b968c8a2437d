import type { Dialect } from '@brine/jinja';
import type { Context, Rendered, RenderRequest } from '@brine/plugin';
import type { Bytes, Dict, Value } from '@brine/values';

/** Stands between a job's templates and the host, where they render on behalf of another one. */
export interface Overseer {
  readonly dialect: Dialect;
  renderData(request: RenderRequest, render: () => Rendered): Rendered;
  renderText(request: RenderRequest, engine: string, render: () => string): string;
  /** The copy of grains, pillar or options that SLS files, or all templates, share. Undefined for the usual one. */
  copyFor(readers: 'sls' | 'all', original: Dict): Dict | undefined;
  /** Hears of each import before it is read. `localPath` is undefined for an absolute path. It may throw. */
  importing(file: string, localPath: string | undefined): void;
  /** Hears `'name' in salt`. It may throw. */
  askingFor(name: string): void;
  /** In place of the look-up of an `sdb://` URI. */
  stored(uri: string): Value;
  /** In place of decryption. */
  conceal(text: string | Bytes): string | Bytes;
}

/** A job that has an overseer gives it under this slot of its scratch. */
export const overseerSlot = (): Overseer | undefined => undefined;

export function overseerOf(context: Context): Overseer | undefined {
  return context.scratch(overseerSlot);
}

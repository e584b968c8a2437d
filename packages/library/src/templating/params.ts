import { paramKind } from '@brine/plugin';
import type { Bytes } from '@brine/values';

/** Text or bytes. A number is refused: the command line turns `007` into 7, and its digest would be wrong. */
export const dataParam = paramKind<string | Bytes, string>('text or bytes', (value) =>
  typeof value === 'string' || value instanceof Uint8Array ? value : undefined,
);

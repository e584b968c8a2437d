import { Dict, type Value } from '@brine/values';

/** Thrown by an outputter for data that it cannot show. The data is then shown nested. */
export class ShapeError extends Error {}

export function expectDict(value: Value | undefined): Dict {
  if (value instanceof Dict) return value;
  throw new ShapeError();
}

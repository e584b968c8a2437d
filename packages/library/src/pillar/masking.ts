import type { Context } from '@brine/plugin';
import { isRendering } from '@brine/render';
import { maskSecrets, type Value } from '@brine/values';

/** Templates get real values. Any other caller gets stars, unless it passes `unmask`. */
export function maskUnless(unmask: boolean | null, context: Context, value: Value): Value {
  return (unmask ?? isRendering(context)) ? value : maskSecrets(value);
}

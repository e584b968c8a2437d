import type { BeaconSupplier } from '@brine/beacons';
import { statIfExists } from '@brine/host';
import { type AnyFunction, CommandError, type Context, type Extensions } from '@brine/plugin';
import { sequenceItems, str, truthy } from '@brine/values';

/** A beacon has a worker to itself, which keeps it loaded so that its `__context__` lasts from poll to poll. */
let kept: { readonly extensions: Extensions; readonly path: string; readonly changedAt?: number } | undefined;

function functionOf(context: Context, extensions: Extensions, name: string): AnyFunction | undefined {
  const found = extensions.find('beacons', name);
  const reason = found?.unavailable?.(context);
  if (reason !== undefined) throw new CommandError(`'${name}' is not available: ${reason}`);
  return found;
}

function lasting(context: Context, module: string): Extensions {
  if (!kept || statIfExists(kept.path)?.mtimeMs !== kept.changedAt) {
    const { extensions } = context;
    const path = functionOf(context, extensions, `${module}.beacon`)?.origin?.path;
    if (path === undefined) return extensions;
    extensions.keep();
    kept = { extensions, path, changedAt: statIfExists(path)?.mtimeMs };
  }
  return kept.extensions;
}

/** The beacons of `_beacons` and of the long tail. */
export const extensionBeacons: BeaconSupplier = {
  names: ({ extensions }) =>
    extensions.names('beacons').flatMap((name) => (name.endsWith('.beacon') ? name.slice(0, -'.beacon'.length) : [])),
  has: (context, module) =>
    functionOf(context, kept?.extensions ?? context.extensions, `${module}.beacon`) !== undefined,
  validate(context, module, config) {
    const verdict = functionOf(context, context.extensions, `${module}.validate`)?.invoke(context, [config]) ?? true;
    const [isValid, reason = 'Its validate() gives no reason'] = sequenceItems(verdict) ?? [verdict];
    return truthy(isValid) ? undefined : str(reason);
  },
  poll: (context, module, config) =>
    functionOf(context, lasting(context, module), `${module}.beacon`)?.invoke(context, [config]) ?? [],
  close(context, module, config) {
    functionOf(context, lasting(context, module), `${module}.close`)?.invoke(context, [config]);
  },
};

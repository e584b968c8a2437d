import { type Context, UnavailableError } from '@brine/plugin';
import { dictAt, str, textAt } from '@brine/values';
import { apt } from './apt/provider.ts';
import type { PackageProvider } from './provider.ts';

const PROVIDERS: readonly PackageProvider[] = [apt];

/** The provider that the `providers` option names or else the grains suggest, or why there is none. */
function choose({ opts, grains }: Context): PackageProvider | string {
  const chosen = dictAt(opts, 'providers');
  const named = chosen && textAt(chosen, 'pkg');
  if (named) return PROVIDERS.find(({ module }) => module === named) ?? `Brine has no package provider '${named}'`;
  const family = str(grains.get('os_family') ?? null);
  return PROVIDERS.find((each) => each.suits(grains)) ?? `Brine has no package provider for the ${family} family`;
}

export function providerOf(context: Context): PackageProvider {
  const provider = choose(context);
  if (typeof provider === 'string') throw new UnavailableError(provider);
  return provider;
}

export function withoutProvider(context: Context): string | undefined {
  const provider = choose(context);
  return typeof provider === 'string' ? provider : undefined;
}

/** The `unavailable` of a function that only one provider has. */
export function unlessProvider(wanted: PackageProvider): (context: Context) => string | undefined {
  return (context) => (choose(context) === wanted ? undefined : `It needs the ${wanted.module} package provider`);
}

/** A name without the architecture, if that is the host's own. */
export function normalizeName(context: Context, full: string): string {
  const provider = providerOf(context);
  const { name, arch } = provider.splitArch(full);
  return arch === null || provider.isNative(context, arch) ? name : full;
}

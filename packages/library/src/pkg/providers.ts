import type { Context } from '@brine/plugin';
import { ProviderChoice } from '../service/choice.ts';
import { apt } from './apt/provider.ts';
import { dnf } from './dnf/provider.ts';
import type { PackageProvider } from './provider.ts';

export const packageProviders = new ProviderChoice<PackageProvider>('pkg', [apt, dnf]);

export const providerOf = (context: Context): PackageProvider => packageProviders.of(context);
export const withoutProvider = packageProviders.unless();

/** A name without the architecture, if that is the host's own. */
export function normalizeName(context: Context, full: string): string {
  const provider = providerOf(context);
  const { name, arch } = provider.splitArch(full);
  return arch === null || provider.isNative(context, arch) ? name : full;
}

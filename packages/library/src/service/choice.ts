import { type Context, UnavailableError } from '@brine/plugin';
import { str, traverse } from '@brine/values';

interface Candidate {
  readonly modules: readonly string[];
  suits(context: Context): boolean;
}

/** Picks the provider that the `providers` option names for a module, or else the first that suits the host. */
export class ProviderChoice<P extends Candidate> {
  private readonly module: string;
  private readonly providers: readonly P[];

  constructor(module: string, providers: readonly P[]) {
    this.module = module;
    this.providers = providers;
  }

  of(context: Context): P {
    const provider = this.choose(context);
    if (typeof provider === 'string') throw new UnavailableError(provider);
    return provider;
  }

  /** The `unavailable` of a function that needs one of these providers, or any. */
  unless(...wanted: P[]): (context: Context) => string | undefined {
    return (context) => {
      const provider = this.choose(context);
      if (typeof provider === 'string') return provider;
      return wanted[0] && !wanted.includes(provider) ? `It needs the ${wanted[0].modules[0]} provider` : undefined;
    };
  }

  private choose(context: Context): P | string {
    const named = traverse(context.opts, `providers:${this.module}`);
    const found = this.providers.find((each) => (named ? each.modules.includes(str(named)) : each.suits(context)));
    const sought = named ? `named '${str(named)}'` : `for ${str(context.grains.get('os') ?? 'this host')}`;
    return found ?? `Brine has no ${this.module} provider ${sought}`;
  }
}

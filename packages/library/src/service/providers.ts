import type { Context } from '@brine/plugin';
import { ProviderChoice } from './choice.ts';
import type { ServiceProvider } from './provider.ts';
import { dormantSystemd, systemd } from './systemd.ts';
import { sysv } from './sysv.ts';

export const serviceProviders = new ProviderChoice<ServiceProvider>('service', [dormantSystemd, systemd, sysv]);

export const providerOf = (context: Context): ServiceProvider => serviceProviders.of(context);
export const withoutProvider = serviceProviders.unless();

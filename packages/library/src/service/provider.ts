import type { Context } from '@brine/plugin';

export type Action = 'start' | 'stop' | 'restart' | 'reload' | 'force-reload';

/** Only systemd has a use for these. */
export interface ServiceOptions {
  /** Returns once the job is queued. */
  readonly no_block?: boolean | null;
  readonly unmask?: boolean;
  readonly unmask_runtime?: boolean;
  /** The top of another system's files. */
  readonly root?: string | null;
}

export interface Masks {
  has(name: string, runtime: boolean, options: ServiceOptions): boolean;
  set(context: Context, name: string, masked: boolean, runtime: boolean, options: ServiceOptions): void;
}

/** One init system. A method that makes a change tells whether it worked, or throws `CommandError` with the cause. */
export interface ServiceProvider {
  /** Salt's names for it, as in the `providers` option. */
  readonly modules: readonly string[];
  readonly masks?: Masks;
  suits(context: Context): boolean;
  /** Whether it is installed but not running, as in an image that is being built. */
  isOffline(): boolean;

  list(context: Context, which: 'all' | 'enabled' | 'disabled', options: ServiceOptions): string[];
  exists(context: Context, name: string): boolean;
  /** `signature` is a pattern for the service's command line, for an init system that cannot be trusted to know. */
  isRunning(context: Context, name: string, signature: string | null): boolean;
  isEnabled(context: Context, name: string, options: ServiceOptions): boolean;
  control(context: Context, action: Action, name: string, options: ServiceOptions): boolean;
  setEnabled(context: Context, name: string, enabled: boolean, options: ServiceOptions): boolean;
}

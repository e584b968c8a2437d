import type { Dialect } from './dialect.ts';
import { Session } from './runtime/session.ts';
import type { EnvironmentOptions, Rendering, TemplateSource } from './types.ts';

export class Environment {
  private readonly dialect: Dialect;
  private readonly options: EnvironmentOptions;

  constructor(dialect: Dialect, options: EnvironmentOptions = {}) {
    this.dialect = dialect;
    this.options = options;
  }

  /** Throws a SourceError for any fault in a template. Each call loads and runs imported templates afresh. */
  render(template: TemplateSource): Rendering {
    return new Session(this.dialect, this.options).render(template);
  }
}

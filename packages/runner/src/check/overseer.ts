import type { Rendered, RenderRequest } from '@brine/plugin';
import type { Overseer } from '@brine/render';
import { type Bytes, Dict, SourceError, toBytes } from '@brine/values';
import { sealedDialect } from './dialect.ts';
import type { SealedFunctions } from './functions.ts';
import type { Scratch } from './sealed-job.ts';
import { Attempt, abandon, type Doubt, placeholder, Unknown } from './unknown.ts';

/** How one rendering ended. */
export interface Outcome<T> {
  /** Undefined if it failed or was abandoned. */
  readonly value?: T;
  readonly error?: SourceError;
  /** The unknown value that it stopped at. */
  readonly abandonedAt?: Doubt;
  /** Those that it printed as placeholders. */
  readonly printed: readonly Doubt[];
  /** Why some of the data that it read may be wrong. */
  readonly doubt?: string;
  readonly missedOption?: string;
  /** On this host. */
  readonly imports: readonly string[];
}

const CIPHERTEXT = /-----BEGIN PGP MESSAGE-----.*?-----END PGP MESSAGE-----|^NACL\[.*\]\n?$/gs;

export const NO_DATA = (): Rendered => ({ data: new Dict(), locate: () => undefined });

/** What the renderings of a minion's pillar and of its states have in common. */
export abstract class SealedOverseer implements Overseer {
  readonly dialect = sealedDialect();
  scratch: Scratch = new Map();
  private readonly functions: SealedFunctions;
  private imports: string[] | undefined;
  private concealed = false;

  constructor(functions: SealedFunctions) {
    this.functions = functions;
  }

  abstract copyFor(readers: 'sls' | 'all', original: Dict): Dict | undefined;
  protected abstract renderFile(request: RenderRequest, render: () => Rendered): Rendered;

  get hasConcealed(): boolean {
    return this.concealed;
  }

  renderData(request: RenderRequest, render: () => Rendered): Rendered {
    return this.imports ? this.nested(request, render) : this.renderFile(request, render);
  }

  renderText(request: RenderRequest, _engine: string, render: () => string): string {
    return this.nested(request, render);
  }

  importing(file: string, localPath: string | undefined): void {
    if (localPath === undefined) abandon(`the file ${file}`);
    this.imports?.push(localPath);
  }

  askingFor(name: string): void {
    if (!this.functions.isSettled(name)) abandon(`whether the minion has ${name}`);
  }

  stored(uri: string): Unknown {
    return new Unknown('config.get', uri);
  }

  conceal(data: string | Bytes): string | Bytes {
    const text = typeof data === 'string' ? data : toBytes(data).toString('latin1');
    const hidden = text.replace(CIPHERTEXT, (message) => placeholder(message, true));
    if (hidden === text) return data;
    // The template that asked for this rendering would take the placeholder for the text.
    if (this.imports && Attempt.current.nesting > 0) abandon('ciphertext');
    this.concealed = true;
    return hidden;
  }

  protected attempt<T>(request: RenderRequest, render: () => T): Outcome<T> {
    const attempt = new Attempt();
    const imports: string[] = [];
    const start = { file: request.path ?? '<template>', line: 1, column: 1 };
    let ending: { value?: T; error?: SourceError };
    this.imports = imports;
    try {
      ending = { value: attempt.run(render) };
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      ending = { error: error instanceof SourceError ? error : new SourceError(error.message, start) };
    } finally {
      this.imports = undefined;
    }
    const { needed, printed, missedOption } = attempt;
    if (needed === undefined) return { ...ending, printed, imports, missedOption };
    return { abandonedAt: { cause: needed, position: ending.error?.position ?? start }, printed: [], imports };
  }

  /** One that a template asks for is a part of that template's. */
  private nested<T>({ localPath }: RenderRequest, render: () => T): T {
    const attempt = Attempt.current;
    if (localPath !== undefined) this.imports?.push(localPath);
    attempt.nesting++;
    try {
      return render();
    } finally {
      attempt.nesting--;
    }
  }
}

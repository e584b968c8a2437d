import { readFileSync } from 'node:fs';
import { listSls } from '@brine/fileserver';
import type { Context } from '@brine/plugin';
import { compileGlob, dictAt, hasGlob, str, textsAt } from '@brine/values';
import type { Site, SourceFile } from '../problems.ts';

/** The environments and SLS names on the file server, each listed once and only when needed. */
export class Catalog {
  private readonly context: Context;
  private readonly listings = new Map<string, string[]>();
  private known: string[] | undefined;

  constructor(context: Context) {
    this.context = context;
  }

  /** The environments, in the order that their top files are read. */
  environments(): string[] {
    this.known ??= this.listEnvironments();
    return this.known;
  }

  hasEnvironment(saltenv: string): boolean {
    return saltenv === 'base' || this.environments().some((name) => name === saltenv || name === '__env__');
  }

  names(saltenv: string): string[] {
    let names = this.listings.get(saltenv);
    if (!names) {
      names = listSls(this.context.files, saltenv);
      this.listings.set(saltenv, names);
    }
    return names;
  }

  /** The SLS names that a glob matches. A plain name, or a glob that matches none, stands for itself. */
  expand(pattern: string, saltenv: string): string[] {
    const matched = hasGlob(pattern) ? this.names(saltenv).filter(compileGlob(pattern)) : [];
    return matched.length > 0 ? matched : [pattern];
  }

  private listEnvironments(): string[] {
    const { opts, files } = this.context;
    const served = files.environments();
    const ordered = [...new Set(textsAt(opts, 'env_order'))];
    if (ordered.length > 0) return served.length > 0 ? ordered.filter((name) => served.includes(name)) : ordered;
    return [...new Set(['base', ...(dictAt(opts, 'file_roots')?.keys().map(str) ?? []), ...served])];
  }
}

export interface FileLocation {
  readonly path: string;
  readonly localPath: string;
}

/** Renders an SLS, or with an empty `sls` a top file. Throws `SourceError`. */
export function renderFile(
  { renderer, files }: Context,
  { path, localPath }: FileLocation,
  saltenv: string,
  sls: string,
  broughtBy: Site | undefined,
): SourceFile {
  const source = files.read?.(localPath) ?? readFileSync(localPath);
  return { path, source, rendered: renderer.renderData({ source, path, localPath, saltenv, sls }), broughtBy };
}

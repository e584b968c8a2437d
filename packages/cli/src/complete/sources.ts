import { join } from 'node:path';
import { loadMasterConfig, loadMinionConfig } from '@brine/config';
import { listSls, localFileClient } from '@brine/fileserver';
import { readTextIfExists } from '@brine/host';
import type { FileClient } from '@brine/plugin';
import { type KeyState, KeyStore } from '@brine/store';
import { Dict, dict, dictAt, hasGlob, str, textAt } from '@brine/values';
import type { PartialLine } from './line.ts';

/** What this host knows without asking a daemon or the network, so that a Tab never hangs. */
export class Sources {
  private readonly line: PartialLine;
  private readonly role: 'master' | 'minion';
  private loaded: Dict | undefined;

  constructor(line: PartialLine, role: 'master' | 'minion') {
    this.line = line;
    this.role = role;
  }

  /** A minion chooses its own id. One such as `*` would select others, so it is not offered. */
  ids(...states: KeyState[]): string[] {
    const keys = new KeyStore(textAt(this.opts, 'pki_dir') ?? '');
    return states.flatMap((state) => keys.list(state)).filter((id) => !hasGlob(id) && !/^-|[, ]/.test(id));
  }

  nodegroups(): string[] {
    return (dictAt(this.opts, 'nodegroups') ?? new Dict()).keys().map(str);
  }

  environments(): string[] {
    return this.files().environments();
  }

  slsNames(): string[] {
    return listSls(this.files(), this.saltenv).filter((name) => name !== 'top');
  }

  /** The public functions of the Python files in a folder such as `_modules`, which are read and not run. */
  customFunctions(folder: string): string[] {
    const files = this.files();
    return files.listFiles(this.saltenv, `${folder}/`).flatMap((path) => {
      const module = /^[^/]+\/(\w+)\.py$/.exec(path)?.[1];
      const source = (module && readTextIfExists(files.fetch(path, this.saltenv) ?? '')) ?? '';
      const name = /^__virtualname__ *= *["'](\w+)/m.exec(source)?.[1] ?? module;
      return [...source.matchAll(/^def ([a-zA-Z]\w*)\(/gm)].map(([, fun]) => `${name}.${fun}`);
    });
  }

  private get opts(): Dict {
    const load = this.role === 'master' ? loadMasterConfig : loadMinionConfig;
    // With an id of its own, a minion would look up and store the host's name.
    const overrides = dict({ id: this.role === 'master' ? undefined : 'completion' });
    this.loaded ??= load({ configDir: textAt(this.line.options, 'config_dir'), overrides }).opts;
    return this.loaded;
  }

  private get saltenv(): string {
    const chosen = this.line.words.findLast((word) => word.startsWith('saltenv='))?.slice('saltenv='.length);
    return chosen ?? textAt(this.opts, 'saltenv') ?? 'base';
  }

  private files(): FileClient {
    const { opts, saltenv, line } = this;
    if (this.role === 'master') return localFileClient(opts);
    const isLocal = line.options.has('local') || opts.get('file_client') === 'local';
    // A minion with a master has only the files that it has used.
    const cached = isLocal ? undefined : join(textAt(opts, 'cachedir') ?? '', 'files', saltenv);
    const root = cached ?? textAt(line.options, 'file_root');
    const own = opts.copy().set('fileserver_backend', ['roots']);
    return localFileClient(root === undefined ? own : own.set('file_roots', new Dict([[saltenv, [root]]])));
  }
}

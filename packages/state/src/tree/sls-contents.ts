import { Dict, str, truthy, type Value } from '@brine/values';
import { firstEntry } from '../high.ts';
import type { Problems, Site, SourceFile, Spot } from '../problems.ts';

export interface Include {
  readonly pattern: string;
  readonly saltenv: string;
  readonly site: Site;
}

/** What one SLS declares, with its states in long form. */
export interface SlsContents {
  readonly states: Dict;
  readonly includes: Include[];
  readonly extensions: Dict;
  readonly exclusions: Value[];
}

/** Takes a rendered SLS apart. The rendered data keeps its shape, so that later faults can be located in it. */
export class SlsReader {
  private readonly file: SourceFile;
  private readonly sls: string;
  private readonly saltenv: string;
  private readonly problems: Problems;
  /** IDs that share a body through a YAML alias share its place in the order too. */
  private readonly bodies = new Map<Dict, Dict>();

  constructor(file: SourceFile, sls: string, saltenv: string, problems: Problems) {
    this.file = file;
    this.sls = sls;
    this.saltenv = saltenv;
    this.problems = problems;
  }

  read(): SlsContents {
    const contents: SlsContents = { states: new Dict(), includes: [], extensions: new Dict(), exclusions: [] };
    const { data } = this.file.rendered;
    if (!(data instanceof Dict)) {
      if (truthy(data)) this.abandon(`SLS ${this.sls} does not render to a dictionary`, [[data as Value[], 0]]);
      return contents;
    }
    for (const [key, value] of data) {
      if (key === 'include') this.readIncludes(data, contents.includes);
      else if (key === 'exclude') contents.exclusions.push(...this.listAt(data, 'exclude', 'Exclude'));
      else if (key === 'extend') this.readExtensions(data, contents.extensions);
      else if (value instanceof Dict) contents.states.set(key, this.readBody(key, value));
      else this.readShortForm(data, key, contents.states);
    }
    return contents;
  }

  private fault(message: string, spot: Spot): void {
    this.problems.add(message, { file: this.file, spots: [spot] });
  }

  private abandon(message: string, spots: Spot[]): void {
    this.problems.incomplete = true;
    this.problems.add(message, { file: this.file, spots });
  }

  private listAt(data: Dict, key: string, label: string): Value[] {
    const list = data.get(key);
    if (Array.isArray(list)) return list;
    this.abandon(`${label} Declaration in SLS ${this.sls} is not formed as a list`, [[data, key]]);
    return [];
  }

  private readIncludes(data: Dict, includes: Include[]): void {
    const list = this.listAt(data, 'include', 'Include');
    for (const [index, item] of list.entries()) {
      const [saltenv, pattern] = firstEntry(item) ?? [this.saltenv, item];
      const spots: Spot[] = [[list, index]];
      if (typeof saltenv === 'string' && typeof pattern === 'string') {
        includes.push({ pattern, saltenv, site: { file: this.file, spots } });
      } else this.abandon(`Include ${index + 1} in SLS ${this.sls} is neither a name nor 'saltenv: name'`, spots);
    }
  }

  private readExtensions(data: Dict, extensions: Dict): void {
    const declared = data.get('extend');
    if (!(declared instanceof Dict)) {
      this.fault(`Extension value in SLS '${this.sls}' is not a dictionary`, [data, 'extend']);
      return;
    }
    for (const [id, body] of declared) {
      if (body instanceof Dict) extensions.set(id, this.longForm(id, this.stamp(body.copy()), body));
      else this.fault(`Extension name '${str(id)}' in SLS '${this.sls}' is not a dictionary`, [declared, id]);
    }
  }

  /** Reads `id: pkg.installed`. */
  private readShortForm(data: Dict, id: Value, states: Dict): void {
    const value = data.get(id);
    const [module, fun] = typeof value === 'string' ? value.split('.') : [];
    if (module !== undefined && fun !== undefined) states.set(id, this.stamp(new Dict()).set(module, [fun]));
    else {
      this.problems.malformed.add(id).add(this.sls);
      this.fault(`ID ${str(id)} in SLS ${this.sls} is not a dictionary`, [data, id]);
    }
  }

  private readBody(id: Value, written: Dict): Dict {
    let body = this.bodies.get(written);
    if (!body) {
      body = this.stamp(this.longForm(id, written.copy(), written));
      this.bodies.set(written, body);
    }
    return body;
  }

  /** Turns each `pkg.installed: [args]` into `pkg: [args, installed]`. */
  private longForm(id: Value, body: Dict, written: Dict): Dict {
    const modules = new Set<string>();
    for (const [key, args] of written) {
      if (typeof key !== 'string' || key.startsWith('_') || !Array.isArray(args)) continue;
      const [module = key, fun] = key.split('.');
      if (fun === undefined) body.set(module, [...args]);
      else {
        body.delete(key);
        if (!modules.has(module)) body.set(module, [...args, fun]);
        else {
          const problem = 'contains multiple state declarations of the same type';
          this.fault(`ID '${str(id)}' in SLS '${this.sls}' ${problem}`, [written, key]);
        }
      }
      modules.add(module);
    }
    return body;
  }

  private stamp(body: Dict): Dict {
    if (!body.has('__sls__')) body.set('__sls__', this.sls);
    if (!body.has('__env__')) body.set('__env__', this.saltenv);
    return body;
  }
}

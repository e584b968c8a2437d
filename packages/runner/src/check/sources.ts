import { parseSaltUrl } from '@brine/fileserver';
import {
  Dict,
  dict,
  dictAt,
  didYouMean,
  sequenceItems,
  str,
  textAt,
  traverse,
  truthy,
  type Value,
} from '@brine/values';
import type { Finding } from './findings.ts';
import { findingsOf } from './outcomes.ts';
import type { Outcome } from './overseer.ts';
import type { CheckedProblems } from './problems.ts';
import type { Site } from './site.ts';
import type { StateOverseer } from './state-overseer.ts';
import { ANY_PLACEHOLDER, fingerprint } from './unknown.ts';

/** What a state would write or run, by the name of where it comes from. */
export type Contents = Map<string, Content>;

export interface Content {
  /** A file on this host that is taken as it is, or whose rendering did not end. */
  readonly localPath?: string;
  readonly text?: string;
  readonly outcome?: Outcome<string>;
}

const SINGLE_SOURCES = ['source', 'source_hash', 'key_url', 'requirements'];
/** The states that render their sources with Jinja unless they are told otherwise. */
const RENDER_BY_DEFAULT = ['file.append', 'file.prepend', 'file.blockreplace'];
const SALTS_ENGINES = ['jinja', 'py', 'mako', 'cheetah', 'genshi', 'wempy'];
const WITH_KNOWN_VARIABLES = ['file.managed', 'file.recurse'];

/** Finds the files that a minion's states take from the tree, and renders their templates. */
export class SourceChecker {
  private readonly site: Site;
  private readonly overseer: StateOverseer;
  private readonly problems: CheckedProblems;
  private readonly high: Dict;
  /** The files that `file.accumulated` gathers text for. */
  private readonly accumulated: ReadonlySet<Value | undefined>;
  /** Why a template may see other data, by its turn, than the minion has now. */
  private readonly laterData: string | undefined;

  constructor(site: Site, overseer: StateOverseer, problems: CheckedProblems, high: Dict, chunks: readonly Dict[]) {
    [this.site, this.overseer, this.problems, this.high] = [site, overseer, problems, high];
    this.accumulated = new Set(
      chunks.filter((low) => low.get('fun') === 'accumulated').map((low) => low.get('filename')),
    );
    const renews = (low: Dict): boolean =>
      low.get('state') === 'grains' || low.has('reload_grains') || low.has('reload_pillar');
    this.laterData = chunks.some(renews) ? 'a state of the run changes grains or pillar' : undefined;
  }

  check(name: string, low: Dict): Contents {
    const contents: Contents = new Map();
    const isScript = name.endsWith('script') && !low.has('source');
    for (const key of isScript ? ['name'] : SINGLE_SOURCES) {
      const given = low.get(key);
      if (given) this.takeFirst(name, low, key, urlsIn(given, 0), contents);
    }
    const several = low.get('sources');
    for (const url of several ? urlsIn(several, name.startsWith('pkg.') ? 1 : 0) : []) {
      this.takeFirst(name, low, 'sources', [url], contents);
    }
    if (name === 'file.managed') this.takeInline(low, contents);
    return contents;
  }

  private takeFirst(name: string, low: Dict, key: string, urls: readonly string[], contents: Contents): void {
    const { files, used } = this.site;
    const ownEnv = textAt(low, 'saltenv') ?? textAt(low, '__env__') ?? 'base';
    const isFolder = name === 'file.recurse';
    let hint = '';
    for (const url of urls) {
      const parsed = parseSaltUrl(url);
      // Only the minion can tell whether that one is there.
      if (!parsed || ANY_PLACEHOLDER.test(url + ownEnv)) return;
      const saltenv = parsed.saltenv ?? ownEnv;
      const folder = parsed.path.replace(/\/*$/, '/').replace(/^\.?\/$/, '');
      const isFile = !isFolder && files.fetch(parsed.path, saltenv) !== undefined;
      const paths = isFile
        ? [parsed.path]
        : name === 'file.managed'
          ? []
          : files.listFiles(saltenv, folder).filter((path) => path.startsWith(folder));
      for (const path of paths) {
        const localPath = files.fetch(path, saltenv);
        if (localPath === undefined) continue;
        used.add(localPath);
        const label = isFile ? key : path.slice(folder.length);
        const shown = key === 'sources' ? url : label;
        contents.set(shown, key.startsWith('source_') ? { localPath } : this.read(name, low, path, localPath, ownEnv));
      }
      if (paths.length > 0 || (isFolder && files.listDirs(saltenv).includes(folder.slice(0, -1)))) {
        if (!isFolder || !truthy(low.get('merge'))) return;
      } else hint ||= didYouMean(parsed.path, isFolder ? files.listDirs(saltenv) : files.listFiles(saltenv));
    }
    if (urls.length === 0 || (isFolder && contents.size > 0)) return;
    const subject = urls.length === 1 ? `${urls[0]} is not` : `None of ${urls.join(', ')} is`;
    this.report(name, low, key, `${subject} in the tree.${hint}`);
  }

  private takeInline(low: Dict, contents: Contents): void {
    const { job } = this.overseer;
    for (const [key, data] of [['contents_pillar', job.pillar] as const, ['contents_grains', job.grains] as const]) {
      const given = low.get(key) ?? null;
      for (const path of given === null ? [] : (sequenceItems(given) ?? [given])) {
        let found: Value | undefined;
        const doubt = this.overseer.doubtAbout(() => {
          found = traverse(data, path, textAt(low, 'contents_delimiter'));
        });
        if (found !== undefined) contents.set(`${key} ${str(path)}`, { text: fingerprint(found) });
        else if (!ANY_PLACEHOLDER.test(str(path))) {
          this.report('file.managed', low, key, `${key} names ${str(path)}, which is not set`, doubt ?? this.laterData);
        }
      }
    }
    const [text, engine] = [textAt(low, 'contents'), textAt(low, 'template')];
    if (text === undefined || !engine || ANY_PLACEHOLDER.test(text)) return;
    const request = { saltenv: textAt(low, '__env__') ?? 'base', variables: givenVariables(low) };
    const outcome = this.overseer.template(request, () => text, engine);
    const doubt = outcome.doubt ?? this.doubtAboutTemplate('file.managed', low);
    for (const finding of findingsOf(outcome, 'contents', 'states', doubt)) {
      this.problems.addToState(this.high, low, 'contents', finding);
    }
    contents.set('contents', { text: outcome.value, outcome });
  }

  private read(name: string, low: Dict, path: string, localPath: string, saltenv: string): Content {
    const engine = low.has('template') ? low.get('template') : RENDER_BY_DEFAULT.includes(name) && 'jinja';
    if (!truthy(engine) || typeof engine !== 'string') return { localPath };
    if (engine !== 'jinja') {
      this.problems.addToState(this.high, low, 'template', this.aboutEngine(name, low, path, engine));
      return { localPath };
    }
    const variables = this.ownVariables(name, low, path).update(givenVariables(low));
    const source = (): string => this.site.templateAt(localPath);
    const outcome = this.overseer.template({ path, localPath, saltenv, variables }, source, engine);
    const doubt = outcome.error && (outcome.doubt ?? this.doubtAboutTemplate(name, low));
    const findings = findingsOf(outcome, path, 'states', doubt);
    const isSpared = outcome.error !== undefined && mayNotRun(low);
    this.problems.findings.push(
      ...findings.map((each) =>
        isSpared && each.severity === 'error' ? { ...each, severity: 'warning' as const } : each,
      ),
    );
    return outcome.value !== undefined ? { text: outcome.value, outcome } : { localPath, outcome };
  }

  private aboutEngine(name: string, low: Dict, path: string, engine: string): Omit<Finding, 'position' | 'tree'> {
    const isOurs = WITH_KNOWN_VARIABLES.includes(name) && !this.site.otherStates.isCustom(name);
    if (!isOurs || SALTS_ENGINES.includes(engine) || !/^\w+$/.test(engine) || ANY_PLACEHOLDER.test(engine)) {
      const cause = `${path} is not checked, since it is a template for ${engine}`;
      return { severity: 'unjudged', kind: 'unknown-value', cause };
    }
    const cause = `There is no template format '${engine}'.${didYouMean(engine, SALTS_ENGINES)}`;
    return { severity: mayNotRun(low) ? 'warning' : 'error', kind: 'render', cause };
  }

  /** What the state itself tells its template. */
  private ownVariables(name: string, low: Dict, path: string): Dict {
    const params = this.site.jobParts.states.get(name)?.params ?? {};
    const variables = dict({ name: low.get('name'), source: `salt://${path}` });
    for (const key of ['user', 'group', 'mode', 'attrs']) variables.set(key, low.get(key) ?? null);
    for (const [key, value] of low) {
      if (!Object.hasOwn(params, str(key)) && !NOT_FOR_TEMPLATES.test(str(key))) variables.set(key, value);
    }
    return variables;
  }

  private doubtAboutTemplate(name: string, low: Dict): string | undefined {
    if (!WITH_KNOWN_VARIABLES.includes(name) && !RENDER_BY_DEFAULT.includes(name))
      return `${name} may give it more variables`;
    if (this.accumulated.has(low.get('name'))) return 'file.accumulated gives it more variables';
    if (['include_pat', 'exclude_pat', 'maxdepth'].some((key) => low.has(key))) return 'the state may leave it out';
    if (['context', 'defaults'].some((key) => typeof low.get(key) === 'string')) return 'its variables are not known';
    return this.problems.doubtAboutState(low) ?? this.laterData;
  }

  private report(name: string, low: Dict, key: string, cause: string, doubt?: string): void {
    const params = this.site.otherStates.isCustom(name) ? undefined : this.site.jobParts.states.get(name)?.params;
    // Any other state may ignore the argument, or do without the file.
    const needsIt = params && Object.hasOwn(params, key) && key !== 'source_hash' && !name.endsWith('.absent');
    const severity = needsIt && !mayNotRun(low) ? 'error' : 'warning';
    this.problems.addToState(this.high, low, key, { severity, kind: 'missing-source', cause }, doubt);
  }
}

const NOT_FOR_TEMPLATES = /^(?:__|(?:state|fun|order|name_order)$|require|watch|onchanges|onfail|prereq|listen)/;

/** Whether the state may never get as far as its source. */
function mayNotRun(low: Dict): boolean {
  const isConditional = ['onlyif', 'unless', 'if_missing'].some((key) => low.has(key));
  return isConditional || low.get('replace') === false || low.get('create') === false;
}

function givenVariables(low: Dict): Dict {
  return new Dict([...(dictAt(low, 'defaults') ?? []), ...(dictAt(low, 'context') ?? [])]);
}

/** An entry may be a dict: of a URL and its hash, or of a package and its URL. `side` says which is wanted. */
function urlsIn(given: Value, side: 0 | 1): string[] {
  if (typeof given === 'string') return [given];
  return (sequenceItems(given) ?? [given])
    .flatMap((entry) => (entry instanceof Dict ? [...entry].map((pair) => pair[side]) : [entry]))
    .filter((url) => typeof url === 'string');
}

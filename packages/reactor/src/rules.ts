import { readFileSync, statSync } from 'node:fs';
import { errorMessage, type Logger, OptionError, UserError } from '@brine/host';
import { compileGlob, Dict, formatPosition, repr, str, truthy, type Value } from '@brine/values';
import { type LocatedYaml, loadYamlWithPositions } from '@brine/yaml';

export interface Rule {
  readonly tag: string;
  readonly files: readonly string[];
  /** As it was written, for `reactor.list`. */
  readonly entry: Dict;
  matches(tag: string): boolean;
}

/** Which files answer which tags: the `reactor` option or the file that it names, and changes made since the start. */
export class Rules {
  private readonly log: Logger;
  private readonly path: string | undefined;
  private configured: Rule[];
  private added: Rule[] = [];
  private version = '';
  private isFresh = false;

  /** Throws `UserError`. */
  constructor(option: Value, log: Logger) {
    this.log = log;
    this.path = typeof option === 'string' && option !== '' ? option : undefined;
    this.configured = this.path ? (this.readIfChanged(this.path) ?? []) : readRules(option, "The option 'reactor'");
  }

  all(): Rule[] {
    this.refresh();
    return this.added.length > 0 ? [...this.configured, ...this.added] : this.configured;
  }

  /** False if the tag has a rule already. */
  add(tag: string, files: Value): boolean {
    if (this.all().some((rule) => rule.tag === tag)) return false;
    this.added.push(...readRules([new Dict([[tag, files]])], 'reactor.add'));
    return true;
  }

  /** Removes the tag's first rule. False if it has none. */
  delete(tag: string): boolean {
    const found = this.all().find((rule) => rule.tag === tag);
    this.configured = this.configured.filter((rule) => rule !== found);
    this.added = this.added.filter((rule) => rule !== found);
    return found !== undefined;
  }

  /** Looks at the file once for all the events that arrive together. A bad edit leaves the rules as they were. */
  private refresh(): void {
    if (!this.path || this.isFresh) return;
    this.isFresh = true;
    queueMicrotask(() => (this.isFresh = false));
    try {
      this.configured = this.readIfChanged(this.path) ?? this.configured;
    } catch (error) {
      this.log.error(`${errorMessage(error)}. The reactor keeps its earlier rules.`);
    }
  }

  private readIfChanged(path: string): Rule[] | undefined {
    const version = versionOf(path);
    if (version === this.version) return undefined;
    this.version = version;
    let map: LocatedYaml | undefined;
    try {
      map = loadYamlWithPositions(readFileSync(path, 'utf8'), path);
      return readRules(map.data, 'it');
    } catch (error) {
      const index = error instanceof OptionError ? error.path[1] : undefined;
      const position = index === undefined ? undefined : map?.locate(map.data as Value[], index);
      const place = position ? formatPosition(position) : path;
      throw new UserError(`Cannot use the reactor's map ${place}: ${errorMessage(error)}`);
    }
  }
}

function versionOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch (error) {
    return errorMessage(error);
  }
}

function readRules(value: Value, subject: string): Rule[] {
  if (!truthy(value)) return [];
  const refusal = (found: Value, ...index: number[]): OptionError =>
    new OptionError(
      ['reactor', ...index],
      `${subject} must be a list whose items each have one tag and its files, not ${repr(found)}`,
    );
  if (!Array.isArray(value)) throw refusal(value);
  return value.map((entry, index) => {
    if (!(entry instanceof Dict) || entry.size !== 1) throw refusal(entry, index);
    const [[tag, given]] = [...entry] as [[Value, Value]];
    const files = Array.isArray(given) ? given : given === null ? [] : [given];
    if (!files.every((file) => typeof file === 'string')) throw refusal(entry, index);
    return { tag: str(tag), files, entry, matches: compileGlob(str(tag)) };
  });
}

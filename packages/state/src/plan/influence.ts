// A plan tries each state against the host as it is now. These rules say when an earlier change may make that wrong.
import { type Dict, listAt, str, textAt, textsAt, truthy } from '@brine/values';
import { field, functionOf } from '../high.ts';

/** States whose effects reach beyond what they name. */
const FAR_REACHING = /^(?:cmd|module|pkg|pkgrepo|pip|npm|virtualenv|archive|git|mount|saltutil|user|group)\./;
const PATH_ARGUMENTS = ['name', 'source', 'sources', 'target', 'creates', 'config'];
const ABSENCE = /not (?:be )?(?:found|present|available|exist|installed)|no such|unable to locate|missing|unavailable/i;
const FAULT_OF_THE_TREE = /salt:\/\/|Missing parameter|Pillar |Jinja|^Reason: '\w+\.\w+' is not available/m;

export function reachesFar(low: Dict): boolean {
  return FAR_REACHING.test(functionOf(low));
}

/** Whether a failure is for want of something on the host, which an earlier state may provide. */
export function isForWantOfSomething(comment: string): boolean {
  return ABSENCE.test(comment) && !FAULT_OF_THE_TREE.test(comment);
}

export function hasConditions(low: Dict): boolean {
  return ['onlyif', 'unless', 'creates'].some((key) => low.has(key));
}

function pathsOf(low: Dict): string[] {
  return PATH_ARGUMENTS.flatMap((key) => textsAt(low, key))
    .map((text) => text.replace(/^file:\/\//, '').replace(/(?<=.)\/+$/, ''))
    .filter((text) => text.startsWith('/'));
}

function* foldersAbove(path: string): Generator<string> {
  for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) yield path.slice(0, end);
}

/** It makes one folder, and neither reads nor changes what is inside. */
function isPlainFolder(low: Dict): boolean {
  return functionOf(low) === 'file.directory' && !['clean', 'recurse', 'force'].some((key) => truthy(low.get(key)));
}

/** The states that a plan has found changes for so far, by what they touch. */
export class EarlierChanges {
  /** The latest whose effects reach far. */
  farReaching: Dict | undefined;
  private readonly byPath = new Map<string, Dict>();
  private readonly byFolderAbove = new Map<string, Dict>();
  private readonly byName = new Map<string, Dict>();

  add(low: Dict): void {
    if (reachesFar(low)) this.farReaching = low;
    this.byName.set(`${field(low, 'state')} ${field(low, 'name')}`, low);
    const written = [textAt(low, 'name'), field(low, 'state') === 'git' && textAt(low, 'target')];
    for (const path of pathsOf(low).filter((each) => written.includes(each) || written.includes(`${each}/`))) {
      this.byPath.set(path, low);
      for (const folder of foldersAbove(path)) this.byFolderAbove.set(folder, low);
    }
  }

  /** Whether a folder that is missing now will be there by then. */
  make(folder: string): boolean {
    const maker = this.byPath.get(folder) ?? this.byFolderAbove.get(folder);
    return maker !== undefined && (isPlainFolder(maker) || truthy(maker.get('makedirs')));
  }

  /** An earlier state that changes something that this one looks at. */
  touching(low: Dict, wouldChange: boolean): Dict | undefined {
    const seesInside = wouldChange || !isPlainFolder(low);
    for (const path of pathsOf(low)) {
      const above = [...foldersAbove(path)].map((folder) => this.byPath.get(folder));
      const found =
        this.byPath.get(path) ??
        above.find((other) => other && !isPlainFolder(other)) ??
        (seesInside ? this.byFolderAbove.get(path) : undefined);
      if (found) return found;
    }
    const conditions = ['onlyif', 'unless'].flatMap((key) => listAt(low, key) ?? [low.get(key) ?? '']).map(str);
    const named = conditions
      .flatMap((text) => text.match(/\/[^\s'";|&)]+/g) ?? [])
      .find((path) => this.byPath.has(path));
    const name = `${field(low, 'state')} ${field(low, 'name')}`;
    return this.byPath.get(named ?? '') ?? (field(low, 'state') === 'test' ? undefined : this.byName.get(name));
  }
}

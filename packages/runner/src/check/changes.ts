import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import type { FileClient } from '@brine/plugin';
import { Dict, dict, namesSecret, PLACEHOLDER, str, toBytes, truthy, unifiedDiff, type Value } from '@brine/values';
import type { CheckedMinion, CheckedState } from './minion.ts';
import type { Content } from './sources.ts';
import { digest, fingerprint, withPlainPlaceholders } from './unknown.ts';

/** The compiler numbers states as it meets them, so one new state would change all that follow. */
const FIRST_AUTOMATIC_ORDER = 10_000;
const NOT_ARGUMENTS = /^(?:__|(?:state|fun|name_order)$)/;
const MAX_DIFF_BYTES = 256 * 1024;

/** What a change of the trees does to each minion, with the minions that fare alike together. */
export class Changes {
  private readonly groups = new Map<string, { change: Dict; minions: string[] }>();
  private readonly undecided: string[] = [];
  private readonly digests = new Map<string, string>();
  private untouched = 0;
  private readonly unmask: boolean;

  /** The custom modules that differ. Every minion syncs them. */
  private readonly extensions: readonly string[];

  constructor(before: FileClient, after: FileClient, unmask: boolean) {
    this.unmask = unmask;
    const [old, now] = [before, after].map((files) => {
      const entries = files.environments().flatMap((saltenv) =>
        files
          .listFiles(saltenv, '_')
          .filter((path) => /^_\w+\/.*\.(?:py|c?js)$/.test(path))
          .map((path) => `${saltenv}\0${path}\0${this.digestOf([files.fetch(path, saltenv) ?? []].flat())}`),
      );
      return new Set(entries);
    }) as [Set<string>, Set<string>];
    const differing = [...old, ...now].filter((entry) => !(old.has(entry) && now.has(entry)));
    this.extensions = [...new Set(differing.map((entry) => entry.split('\0')[1] as string))];
  }

  add(id: string, before: CheckedMinion, after: CheckedMinion): void {
    const mask = (value: Value): Value => (this.unmask ? value : before.secrets().mask(after.secrets().mask(value)));
    const parts = {
      ...this.compareStates(before, after),
      pillar: pillarChanges(before.pillar.data, after.pillar.data, ''),
      unjudged_files: [...this.extensions, ...this.changedGaps(before, after)],
    };
    if (Object.values(parts).some((part) => part.length > 0)) {
      const change = readable(mask(dict(parts))) as Dict;
      const key = fingerprint(change);
      const group = this.groups.get(key) ?? { change, minions: [] };
      this.groups.set(key, group);
      group.minions.push(id);
    } else if (isPartlyUnknown(before) || isPartlyUnknown(after)) this.undecided.push(id);
    else this.untouched++;
  }

  report(): Dict {
    const groups = [...this.groups.values()].sort((a, b) => b.minions.length - a.minions.length);
    return dict({
      touched: groups.reduce((count, { minions }) => count + minions.length, 0),
      untouched: this.untouched,
      undecided: this.undecided,
      groups: groups.map(({ change, minions }) => dict({ minions }).update(change)),
    });
  }

  private compareStates(before: CheckedMinion, after: CheckedMinion): Record<'added' | 'removed' | 'changed', Dict[]> {
    const [old, now] = [byKey(before), byKey(after)];
    // The states of a file that did not render are not gone.
    const unread = ({ gaps }: CheckedMinion, { low }: CheckedState): boolean =>
      gaps.some(({ request, outcome }) => !outcome.value && request.sls === low.get('__sls__'));
    const only = (one: typeof old, other: typeof old, otherSide: CheckedMinion): Dict[] =>
      [...one].filter(([key, state]) => !other.has(key) && !unread(otherSide, state)).map(([, state]) => title(state));
    const changed = [...now].flatMap(([key, state]) => {
      const earlier = old.get(key);
      if (!earlier) return [];
      const isHidden = !this.unmask && [earlier, state].some(hidesContent);
      const args = argumentChanges(earlier.low, state.low, isHidden, this.unmask);
      const content = this.contentChanges(earlier, state, isHidden);
      return args.size + content.size > 0 ? [title(state).update(dict({ arguments: args, content }))] : [];
    });
    return { added: only(now, old, before), removed: only(old, now, after), changed };
  }

  private contentChanges(before: CheckedState, after: CheckedState, isHidden: boolean): Dict {
    const changes = new Dict();
    for (const name of new Set([...before.contents.keys(), ...after.contents.keys()])) {
      const [old, now] = [before.contents.get(name), after.contents.get(name)];
      if (this.identityOf(old) === this.identityOf(now)) continue;
      const isShown = !isHidden && !name.startsWith('contents_');
      changes.set(name, !old ? 'added' : !now ? 'removed' : (isShown && diffOf(old, now)) || 'changed');
    }
    return changes;
  }

  private identityOf(content: Content | undefined): string | undefined {
    if (!content || content.text !== undefined) return content?.text;
    return this.digestOf([content.localPath ?? [], content.outcome?.imports ?? []].flat());
  }

  private digestOf(localPaths: readonly string[]): string {
    for (const path of localPaths) if (!this.digests.has(path)) this.digests.set(path, digest(readFileSync(path)));
    return localPaths.map((path) => this.digests.get(path)).join();
  }

  /** The SLS files that did not render to their end on one side or both, and that differ in what was read of them. */
  private changedGaps(before: CheckedMinion, after: CheckedMinion): string[] {
    const [old, now] = [before, after].map(
      ({ gaps }) =>
        new Map(
          gaps
            .filter(({ outcome }) => !outcome.value || outcome.doubt)
            .map(({ request, outcome }) => [
              request.path ?? '',
              digest(toBytes(request.source)) + this.digestOf(outcome.imports),
            ]),
        ),
    ) as [Map<string, string>, Map<string, string>];
    return [...new Set([...old.keys(), ...now.keys()])].filter((path) => old.get(path) !== now.get(path));
  }
}

/** Whether something that was not rendered to its end could differ. */
function isPartlyUnknown({ pillar, gaps, states }: CheckedMinion): boolean {
  const outcomes = [...gaps, ...states.flatMap(({ contents }) => [...contents.values()])].map(({ outcome }) => outcome);
  return (
    !pillar.isWhole ||
    outcomes.some((outcome) => outcome && (outcome.value === undefined || outcome.doubt !== undefined))
  );
}

function byKey({ states }: CheckedMinion): Map<string, CheckedState> {
  const keyOf = ({ low }: CheckedState): string =>
    ['state', 'fun', '__id__', ...(low.has('name_order') ? ['name'] : [])]
      .map((key) => str(low.get(key) ?? ''))
      .join('\0');
  return new Map(states.map((state) => [keyOf(state), state]));
}

function title({ low }: CheckedState): Dict {
  const [id, name, sls] = ['__id__', 'name', '__sls__'].map((key) => str(low.get(key) ?? null));
  return dict({ id, function: `${str(low.get('state') ?? null)}.${str(low.get('fun') ?? null)}`, name, sls });
}

function hidesContent({ low }: CheckedState): boolean {
  return low.get('show_changes') === false || low.get('show_diff') === false || truthy(low.get('no_log'));
}

function argumentChanges(before: Dict, after: Dict, isHidden: boolean, unmask: boolean): Dict {
  const changes = new Dict();
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const [old, now] = [before, after].map((low) => {
      const value = low.get(key);
      return key === 'order' && typeof value === 'number' && value >= FIRST_AUTOMATIC_ORDER ? undefined : value;
    });
    if (old === now || NOT_ARGUMENTS.test(str(key)) || fingerprint(old) === fingerprint(now)) continue;
    const shown = (value: Value | undefined): Value =>
      value === undefined ? null : isHidden ? PLACEHOLDER : unmask ? value : maskByName(key, value);
    const diff = key === 'contents' && !isHidden && diffOf({ text: linesOf(old) }, { text: linesOf(now) });
    changes.set(key, diff ? dict({ diff }) : dict({ old: shown(old), new: shown(now) }));
  }
  return changes;
}

function linesOf(contents: Value | undefined): string {
  return [contents ?? []].flat().map(str).join('\n');
}

/** A secret may be written in an SLS, where no pillar knows of it. */
function maskByName(key: Value, value: Value): Value {
  if (namesSecret(str(key)) && typeof value !== 'boolean') return PLACEHOLDER;
  if (value instanceof Dict) return new Dict([...value].map(([name, item]) => [name, maskByName(name, item)]));
  return Array.isArray(value) ? value.map((item) => maskByName('', item)) : value;
}

/** Only the lines that differ, and no line numbers: the rest would set apart minions that fare alike. */
function diffOf(before: Content, after: Content): string | undefined {
  const [old, now] = [before, after].map(({ text, localPath }) => {
    const bytes = text === undefined && localPath ? readFileSync(localPath) : Buffer.from(text ?? '');
    const isText = bytes.length <= MAX_DIFF_BYTES && isUtf8(bytes) && !bytes.includes(0);
    return isText ? (bytes.toString().match(/.*\n|.+/g) ?? []).map((line) => line.replace(/\n?$/, '\n')) : undefined;
  });
  if (!old || !now) return undefined;
  const lines = unifiedDiff(old, now, '', '', 0).slice(2);
  // Part of a key would not be known for one.
  if ([...old, ...now].some((line) => line.includes('PRIVATE KEY'))) return undefined;
  return lines.length > 0 ? `@@ -0 @@\n${lines.filter((line) => !line.startsWith('@@')).join('')}` : undefined;
}

/** The masker knows a diff by its hunk's heading, which has then served. */
function readable(value: Value): Value {
  if (typeof value === 'string') return withPlainPlaceholders(value.replace(/^@@ -0 @@\n/, ''));
  if (value instanceof Dict) return new Dict([...value].map(([key, item]) => [key, readable(item)]));
  return Array.isArray(value) ? value.map(readable) : value;
}

/** Keys only: no value of a pillar is ever shown. */
function pillarChanges(before: Dict, after: Dict, prefix: string): Dict[] {
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((name) => {
    const [old, now, key] = [before.get(name), after.get(name), prefix + str(name)];
    if (old instanceof Dict && now instanceof Dict) return pillarChanges(old, now, `${key}:`);
    if (fingerprint(old) === fingerprint(now)) return [];
    return [dict({ key, change: old === undefined ? 'added' : now === undefined ? 'removed' : 'changed' })];
  });
}

// Holds `state.plan` to the run that follows it, in every case that runs states.
import { type BigIntStats, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { statIfExists } from '@brine/host';
import { callFunction, type LocalMinion } from '@brine/runtime';
import { Dict, deepCopy, dict, dictAt, equals, listAt, repr, str, textAt, truthy, type Value } from '@brine/values';
import { planning } from '../../../packages/library/src/state/plan-report.ts';
import { UNFORESEEABLE } from '../../../packages/library/src/state/unforeseeable.ts';
import { isSurprise, NOT_PART_OF_THE_HOST, SILENT_STATES } from './not-deterministic.ts';

const HOST = '/proc/1/root';
/** In a throwaway root, every change to the disk lands in this layer. */
export const UPPER_LAYER = `${HOST}/run/upper`;

/** Gives what is wrong with the plan, once the run has returned. */
export type PlanCheck = (returned: Value) => string[];

/** Plans what the call is about to do. Undefined if it is no real run of states. */
export function planAhead(
  minion: LocalMinion,
  name: string,
  args: Value[],
  kwargs: Dict,
  disk: string,
): PlanCheck | undefined {
  if (!['state.single', 'state.apply'].includes(name) || truthy(kwargs.get('test')) || kwargs.has('mock'))
    return undefined;
  const before = stampsUnder(disk);
  const plan = name === 'state.apply' ? planTree(minion, args, kwargs) : planSingle(minion, args, kwargs);
  const after = stampsUnder(disk);
  const touched = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
  );
  const faults = touched.length > 0 ? [`Planning touched ${touched.join(', ')}`] : [];
  const states = (plan instanceof Dict ? listAt(plan, 'states') : undefined) as Dict[] | undefined;
  const contents = new Map(states?.flatMap(pathsIn).map((path) => [path, textOf(path)]));
  return (returned) => {
    const results = returned instanceof Dict ? [...returned].filter(([, result]) => result instanceof Dict) : [];
    if (results.length === 0 || results.some(([, result]) => (result as Dict).get('result') === null)) return faults;
    if (!states) return results.every(([, result]) => hasFailed(result as Dict)) ? faults : [`No plan: ${repr(plan)}`];
    return [...faults, ...compare(states, results as [string, Dict][], contents)];
  };
}

function planTree(minion: LocalMinion, args: Value[], kwargs: Dict): Value {
  return minion.run('state.plan', deepCopy(args), deepCopy(kwargs).update(dict({ unmask: true, save: false }))).value;
}

const OF_THE_CALL = ['pillar', 'pillarenv', 'saltenv', 'queue', 'concurrent', 'test'];

function planSingle(minion: LocalMinion, [given, named]: Value[], kwargs: Dict): Value {
  const own = deepCopy(kwargs);
  const call = new Dict(OF_THE_CALL.filter((key) => own.has(key)).map((key) => [key, own.pop(key) as Value]));
  if (call.has('saltenv')) own.set('saltenv', call.get('saltenv') as Value);
  const fun = given ?? own.pop('fun') ?? '';
  if (named !== undefined) own.set('name', named);
  const [module = '', short = ''] = str(fun).split('.');
  const high = dict({ single: { [module]: [short, ...[...own].map((pair) => new Dict([pair]))] } });
  return callFunction(planning(minion.context(), { unmask: true }), 'state.high', [high], call.set('test', true)).value;
}

const hasFailed = (result: Dict): boolean => result.get('result') === false;
const pathsIn = (state: Dict): string[] => dictAt(state, 'diffs')?.keys().map(str) ?? [];
const textOf = (path: string): string => (statIfExists(path)?.isFile() ? readFileSync(path, 'utf8') : '');

function compare(states: readonly Dict[], results: [string, Dict][], before: Map<string, string>): string[] {
  const waiting = [...states];
  const faults = results.flatMap(([tag, result]) => {
    const parts = tag.split('_|-');
    const fun = `${parts[0]}.${parts.at(-1)}`;
    const isIt = (state: Dict): boolean =>
      state.get('id') === 'single' ||
      ((fun.endsWith('.mod_watch')
        ? state.get('listens') === true && `listener_${str(state.get('id') ?? '')}` === parts[1]
        : state.get('function') === fun && str(state.get('id') ?? '') === parts[1] && !state.has('listens')) &&
        [parts.slice(2, -1).join('_|-'), '**********'].includes(str(state.get('name') ?? '')));
    const index = waiting.findIndex(isIt);
    const [state] = index < 0 ? [] : waiting.splice(index, 1);
    const fault = judge(fun, state, result) ?? (states.length === 1 && state && wrongDiff(state, result, before));
    return fault ? [`${fun}: ${fault}`] : [];
  });
  return [...faults, ...waiting.filter((state) => !state.has('unknown')).map((state) => `Not run: ${repr(state)}`)];
}

const BY_ANOTHER_STATE = /^It(?: depends on| would fail now|s check_cmd)/;

function judge(fun: string, state: Dict | undefined, result: Dict): string | undefined {
  const unknown = state && textAt(state, 'unknown');
  if (state && unknown !== undefined) {
    const isListed = UNFORESEEABLE.some(
      ([states, why]) => why === unknown && states.test(str(state.get('function') ?? '')),
    );
    if (!isListed) return BY_ANOTHER_STATE.test(unknown) ? undefined : `not listed as unknown: ${unknown}`;
    // Work that is planned for ever, and never done, would count as drift.
    const isIdle = result.get('result') === true && !truthy(result.get('changes')) && !state.has('every_run');
    return isIdle && !state.has('triggered_by') && !SILENT_STATES.has(fun)
      ? 'planned work, and there was none'
      : undefined;
  }
  const comment = str(result.get('comment') ?? '');
  if (hasFailed(result))
    return state?.get('action') === 'fail' || isSurprise(fun, comment) ? undefined : `unforeseen failure: ${comment}`;
  if (state?.get('action') === 'fail') return `planned to fail: ${textAt(state, 'comment')}`;
  const [planned, made] = [state?.get('changes') ?? new Dict(), result.get('changes') ?? new Dict()];
  return equals(planned, made) ? undefined : `planned ${state ? repr(planned) : 'nothing'}, made ${repr(made)}`;
}

/** Each diff that the plan shows must turn the file as it was into the file as it is. */
function wrongDiff(state: Dict, result: Dict, before: Map<string, string>): string | undefined {
  if (hasFailed(result) || state.has('unknown')) return undefined;
  const wrong = pathsIn(state).find((path) => {
    const diff = textAt(dictAt(state, 'diffs') as Dict, path) ?? '';
    const now = textOf(path);
    return diff.startsWith('--- ') && !now.includes('\ufffd') && patched(before.get(path) ?? '', diff) !== now;
  });
  return wrong && `the diff of ${wrong} is not what happened`;
}

function patched(old: string, diff: string): string {
  const lines: string[] = old.match(/[^\n]*\n|[^\n]+/g) ?? [];
  let [text, next] = ['', 0];
  for (const hunk of diff.split(/^(?=@@ -)/m).slice(1)) {
    const [head = '', first = '', count = '1'] = /^@@ -(\d+)(?:,(\d+))?.*\n/.exec(hunk) ?? [];
    const start = Number(first) - (count === '0' ? 0 : 1);
    const body = hunk.slice(head.length).replaceAll('\n\\ No newline at end of file\n', '\0\n');
    const kept = body.split(/(?<=\n)/).filter((line) => !line.startsWith('-'));
    text += lines.slice(next, start).join('') + kept.map((line) => line.slice(1).replace('\0\n', '')).join('');
    next = start + Number(count);
  }
  return text + lines.slice(next).join('');
}

const accessOf = ({ mode, uid, gid }: BigIntStats): string => `${mode} ${uid} ${gid}`;

/** Any write, and any change of owner or mode, moves a file's ctime. */
function stampsUnder(root: string): Map<string, string> {
  const stamps = new Map<string, string>();
  const visit = (path: string): void => {
    const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    const shown = path.slice(root === UPPER_LAYER ? root.length : 0);
    if (!stats || NOT_PART_OF_THE_HOST.test(shown)) return;
    if (!stats.isDirectory()) return void stamps.set(shown, `${stats.ctimeNs} ${stats.size} ${stats.mode}`);
    // The layer gains a copy of each folder above anything that is written. The host's own is the one to compare with.
    const below = root === UPPER_LAYER ? lstatSync(HOST + shown, { bigint: true, throwIfNoEntry: false }) : undefined;
    if (!below || accessOf(below) !== accessOf(stats)) stamps.set(shown, accessOf(stats));
    try {
      for (const name of readdirSync(path)) visit(`${path}/${name}`);
    } catch {
      // A case may lock a folder against its own user.
    }
  };
  visit(root);
  return stamps;
}

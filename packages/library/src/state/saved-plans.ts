// A plan is remembered on its minion alone, for root's eyes: digests of unmasked content never travel.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hashFile } from '@brine/fileserver';
import { isJid, listDirIfExists, statIfExists, writeFileAtomic } from '@brine/host';
import { CommandError, type Context, InvocationError, secretsOf } from '@brine/plugin';
import type { PlannedState } from '@brine/state';
import {
  compareText,
  Dict,
  dict,
  dictAt,
  pack,
  repr,
  sequenceItems,
  str,
  textAt,
  truthy,
  unpack,
  type Value,
} from '@brine/values';
import { isFile } from '../file/paths.ts';

/** The oldest make room. */
export const MAX_SAVED_PLANS = 50;
const NAMED_DIFFERENCES = 10;
const EXIT_REFUSED = 1;

const folderOf = ({ opts }: Context): string => join(textAt(opts, 'cachedir') ?? '', 'plans.v1');

/** Where a state stands among the others is compared apart, and where it was written does not matter. */
const INCIDENTAL = ['order', 'name_order', '__sls__', '__orchestration_jid__', '__sls_included_from__'];

/** The digests of the master's files that a state names, and of all in the folder that it names. */
function sourcesOf({ files }: Context, low: Dict): Value[] {
  return urlsIn(low).flatMap((url) => {
    const [, path = '', query] = /^salt:\/\/([^?]*)(?:\?saltenv=(.*))?/.exec(url) ?? [];
    const saltenv = query ?? textAt(low, 'saltenv') ?? textAt(low, '__env__') ?? 'base';
    const isFolder = low.get('fun') === 'recurse';
    const paths = isFolder ? files.listFiles(saltenv, path.replace(/\/*$/, '/')) : [path];
    return paths.map((each) => [each, files.describe(each, saltenv)?.hash ?? null]);
  });
}

function urlsIn(value: Value): string[] {
  if (typeof value === 'string') return value.startsWith('salt://') ? [value] : [];
  return (value instanceof Dict ? value.values() : (sequenceItems(value) ?? [])).flatMap(urlsIn);
}

/** A state that could not be tried in full shows no content, so what it would make that from is compared instead. */
function unseenInputsOf(context: Context, state: PlannedState): Value | undefined {
  const { low, action, unknown, files, inputs: known, wasSkipped } = state;
  const wasTried = files.length > 0 || known !== undefined || (action === 'none' && !wasSkipped);
  if (unknown === undefined || wasTried) return undefined;
  const readsPillar = [...low].some(([key, value]) => /^template$|_pillar$/.test(str(key)) && truthy(value));
  const inputs = [...sourcesOf(context, low), ...(readsPillar ? [context.pillar] : [])];
  return inputs.length > 0 ? inputs : undefined;
}

function digestOf(context: Context, state: PlannedState): string {
  const { low, action, changes, files, inputs, triggers } = state;
  const written = [...low].filter(([key]) => !INCIDENTAL.includes(str(key)));
  // A hidden diff would not show that the file has been edited since.
  const path = textAt(low, 'name') ?? '';
  const isEdit = textAt(low, 'state') === 'file' && action === 'change' && changes.has('diff');
  const before = isEdit && isFile(path) ? hashFile(path, 'sha256') : null;
  const unseen = unseenInputsOf(context, state);
  const facts = dict({ low: new Dict(written), action, changes, files, inputs, triggers, before, unseen });
  return createHash('sha256').update(repr(facts)).digest('hex');
}

/** Each state that would act, or may, in order. */
function digestsOf(context: Context, states: readonly PlannedState[]): Dict {
  const news = states.filter(({ action, unknown }) => action !== 'none' || unknown !== undefined);
  return new Dict(news.map((state) => [state.tag, digestOf(context, state)]));
}

export function savePlan(context: Context, states: readonly PlannedState[], args: Dict): void {
  const folder = folderOf(context);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileAtomic(join(folder, context.job.jid), pack(dict({ args, states: digestsOf(context, states) })), {
    mode: 0o600,
  });
  const jids = listDirIfExists(folder).filter(isJid).sort(compareText);
  for (const old of jids.slice(0, -MAX_SAVED_PLANS)) {
    rmSync(join(folder, old), { force: true });
    context.log.info(`Forgot plan ${old}: only the latest ${MAX_SAVED_PLANS} are kept`);
  }
}

function readPlan(context: Context, given: Value): Dict {
  const jid = str(given);
  if (!isJid(jid)) throw new InvocationError(`'plan' must be the jid of a state.plan, not ${repr(given)}`);
  const path = join(folderOf(context), jid);
  const saved = statIfExists(path) && unpack(readFileSync(path));
  if (saved instanceof Dict && dictAt(saved, 'states')) return saved;
  throw new CommandError(`Nothing was applied: this minion has no plan ${jid}. Run state.plan again.`);
}

/** What `state.plan` was called with, `mods` included. */
export function argumentsOfPlan(context: Context, jid: Value): Dict {
  return dictAt(readPlan(context, jid), 'args') ?? new Dict();
}

/** What a run returns in place of running, if its plan is no longer the one that was saved. */
export function refuseIfChanged(context: Context, jid: Value, foresee: () => PlannedState[]): Value | undefined {
  const then = dictAt(readPlan(context, jid), 'states') as Dict;
  const states = foresee();
  const now = digestsOf(context, states);
  if (repr(now) === repr(then)) return undefined;
  const differences = [...new Set([...now.keys(), ...then.keys()])]
    .filter((tag) => now.get(tag) !== then.get(tag))
    .map((tag) => {
      const parts = str(tag).split('_|-');
      const how = !then.has(tag)
        ? 'was not in the plan'
        : now.has(tag)
          ? 'differs from the plan'
          : 'is no longer needed';
      return `'${parts[1]}' (${parts[0]}.${parts.at(-1)}) ${how}`;
    });
  const more = differences.length - NAMED_DIFFERENCES;
  context.job.retcode = EXIT_REFUSED;
  const lines = [
    'Nothing was applied: the plan has changed. Run state.plan again.',
    ...(differences.length > 0 ? differences.slice(0, NAMED_DIFFERENCES) : ['The states would run in another order']),
    ...(more > 0 ? [`and ${more} more`] : []),
  ];
  const comment = secretsOf(context).maskText(lines.join('\n'));
  const result = dict({ name: str(jid), changes: {}, result: false, comment, __run_num__: 0, __id__: str(jid) });
  return new Dict([[`plan_|-${str(jid)}_|-${str(jid)}_|-unchanged`, result]]);
}

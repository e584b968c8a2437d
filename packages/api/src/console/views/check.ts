import { callRunner } from '@brine/client';
import { Dict, dictAt, listAt, numberAt, repr, str, textAt, textsAt, type Value } from '@brine/values';
import { linkFor } from '../../clients/execute.ts';
import { HttpError } from '../../http/errors.ts';
import type { CheckChange, CheckFinding, CheckReport, Some } from '../check-shapes.ts';
import { shortened } from '../text.ts';
import { type Asked, crowdOf } from '../view.ts';

const TIMEOUT_SECONDS = 600;
const MAX_ITEMS = 200;
const MAX_GROUPS = 25;
const MAX_DETAIL = 10_000;

const dictsAt = (holder: Dict, key: string): Dict[] => (listAt(holder, key) ?? []) as Dict[];

function some<From, Item>(all: readonly From[], convert: (one: From) => Item, limit = MAX_ITEMS): Some<Item> {
  return { total: all.length, items: all.slice(0, limit).map(convert) };
}

/** Runs `state.check` as the user, whose rules the master applies. */
export async function check(asked: Asked): Promise<CheckReport> {
  asked.require('runner', 'state.check');
  const kwargs = new Dict(
    ['tgt', 'before', 'after'].flatMap((key) => (asked.text(key) ? [[key, asked.text(key)]] : [])),
  );
  if (kwargs.has('tgt')) kwargs.set('tgt_type', 'compound');
  const link = linkFor(asked.api, asked.request, { token: asked.session.token });
  const { data } = await callRunner(link, { name: 'state.check', args: [], kwargs }, TIMEOUT_SECONDS);
  const report = data.get('return') ?? null;
  if (!(report instanceof Dict)) throw new HttpError(400, str(report));
  const changes = dictAt(report, 'changes');
  const group = (each: Dict) => ({
    minions: crowdOf(textsAt(each, 'minions')),
    changes: some(changesIn(each), (one) => one),
  });
  return {
    minions: numberAt(report, 'minions') ?? 0,
    states: numberAt(report, 'states') ?? 0,
    errors: some(dictsAt(report, 'errors'), findingOf),
    warnings: some(dictsAt(report, 'warnings'), findingOf),
    unjudged: some(dictsAt(report, 'unjudged'), findingOf),
    changes: changes
      ? {
          touched: numberAt(changes, 'touched') ?? 0,
          untouched: numberAt(changes, 'untouched') ?? 0,
          undecided: crowdOf(textsAt(changes, 'undecided')),
          groups: some(dictsAt(changes, 'groups'), group, MAX_GROUPS),
        }
      : null,
  };
}

function findingOf(finding: Dict): CheckFinding {
  const [kind = '', tree, file, cause = ''] = ['kind', 'tree', 'file', 'cause'].map((key) => textAt(finding, key));
  const place = file === undefined ? '' : `${tree === 'pillar' ? 'pillar ' : ''}${file}:${numberAt(finding, 'line')}`;
  return { kind, place, cause: shortened(cause, MAX_DETAIL), minions: crowdOf(textsAt(finding, 'minions')) };
}

function changesIn(group: Dict): CheckChange[] {
  const states = (['added', 'removed', 'changed'] as const).flatMap((change) =>
    dictsAt(group, change).map((state) => ({
      change,
      subject: textAt(state, 'id') ?? '',
      note: `${textAt(state, 'function')}, in ${textAt(state, 'sls')}`,
      details: [...(dictAt(state, 'arguments') ?? []), ...(dictAt(state, 'content') ?? [])].map(detailOf),
    })),
  );
  const bare = (change: string | undefined, subject = '', note: string): CheckChange =>
    ({ change, subject, note, details: [] }) as CheckChange;
  return [
    ...states,
    ...dictsAt(group, 'pillar').map((entry) => bare(textAt(entry, 'change'), textAt(entry, 'key'), 'pillar')),
    ...textsAt(group, 'unjudged_files').map((file) => bare('not known', file, 'differs, and could not be rendered')),
  ];
}

function detailOf([name, change]: [Value, Value]): CheckChange['details'][number] {
  const text =
    change instanceof Dict
      ? (textAt(change, 'diff') ?? `${repr(change.get('old') ?? null)} → ${repr(change.get('new') ?? null)}`)
      : str(change);
  return { name: str(name), text: shortened(text, MAX_DETAIL), isDiff: text.endsWith('\n') };
}

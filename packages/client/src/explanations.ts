import { Dict, dictAt, listAt, repr, str, textAt, textsAt, type Value } from '@brine/values';

/** What `pillar.explain` or `state.explain` returned, in sentences. Undefined for anything else. */
export function describeExplanation(result: Value): string[] | undefined {
  if (!(result instanceof Dict) || entries(result, 'values').length + entries(result, 'matches').length === 0)
    return undefined;
  return [
    ...entries(result, 'values').flatMap(pillarLines),
    ...entries(result, 'matches').flatMap(stateLines),
    ...textsAt(result, 'errors').map((error) => `Part of the pillar is missing: ${error}`),
  ];
}

const entries = (holder: Dict, key: string): Dict[] =>
  listAt(holder, key)?.filter((item) => item instanceof Dict) ?? [];
const text = (holder: Dict, key: string): string => str(holder.get(key) ?? '');
const row = (label: string, detail: string): string => `  ${label.padEnd(12)}${detail}`;

function placeOf(holder: Dict): string | undefined {
  const source = textAt(holder, 'source');
  return holder.has('file')
    ? `${text(holder, 'file')}:${text(holder, 'line')}${source ? ` of ${source}` : ''}`
    : source;
}

function at(holder: Dict): string {
  const place = placeOf(holder);
  return place ? `  (${place})` : '';
}

function pillarLines(entry: Dict): string[] {
  const withValue = (name: string, holder: Dict): string =>
    holder.has('value') ? `${name} = ${repr(holder.get('value') ?? null)}` : name;
  const others = (label: string, key: string): string[] =>
    entries(entry, key).map((other) => row(label, withValue(placeOf(other) ?? '', other)));
  const remover = dictAt(entry, 'removed_by');
  const winner = remover ?? dictAt(entry, 'set_by');
  return [
    remover ? `${text(entry, 'key')} is not set` : withValue(text(entry, 'key'), entry),
    row(remover ? 'removed by' : 'set by', (winner && placeOf(winner)) ?? 'the master itself'),
    ...others('merged with', 'merged_with'),
    ...others('overrode', 'overrode'),
  ];
}

function titleOf(state: Dict): string {
  const [id, name] = [text(state, 'id'), text(state, 'name')];
  return `${id}: ${text(state, 'function')}${name === id ? '' : ` ${name}`}`;
}

function reasonOf(link: Dict): string {
  if (link.has('target'))
    return `the top file gives ${text(link, 'assigns')} to ${repr(text(link, 'target'))}${at(link)}`;
  return `${textAt(link, 'sls') ?? 'that'} includes ${text(link, 'include')}${at(link)}`;
}

function stateLines(state: Dict): string[] {
  const [chain, runs, leftOut] = [entries(state, 'brought_in_by'), dictAt(state, 'runs'), dictAt(state, 'left_out')];
  const links = (label: string, key: string): string[] =>
    entries(state, key).map((link) => row(label, `${titleOf(link)}, by ${text(link, 'requisite')}${at(link)}`));
  const named = chain[0]?.has('target') ? [] : [row('because', 'an SLS was named, in the command or by master_tops')];
  return [
    titleOf(state),
    row('declared', `in ${text(state, 'saltenv')}:${text(state, 'sls')}${at(state)}`),
    ...named,
    ...chain.map((link, index) => row(index + named.length === 0 ? 'because' : 'and', reasonOf(link))),
    ...entries(state, 'also_brought_in_by').map((link) => row('also', reasonOf(link))),
    ...entries(state, 'extended_by').map((extension) =>
      row('extended', `by ${text(extension, 'sls')}: ${textsAt(extension, 'arguments').join(', ')}${at(extension)}`),
    ),
    ...links('waits for', 'waits_for'),
    ...links('needed by', 'needed_by'),
    ...(runs ? [row('runs', `as number ${text(runs, 'number')} of ${text(runs, 'of')}`)] : []),
    ...(leftOut ? [row('left out', `by ${text(leftOut, 'by')}${at(leftOut)}`)] : []),
  ];
}

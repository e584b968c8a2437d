import { Dict, dictAt, listAt, numberAt, repr, str, textAt, textsAt, type Value, visible } from '@brine/values';
import { ShapeError } from './shape.ts';
import type { Color, Style } from './style.ts';
import { nameSome } from './text.ts';

const SECTIONS: readonly (readonly [key: string, label: string, color: Color])[] = [
  ['unjudged', 'not judged', 'CYAN'],
  ['warnings', 'warning', 'YELLOW'],
  ['errors', 'error', 'RED'],
];
const SIGNS: Readonly<Record<string, readonly [string, Color]>> = {
  added: ['+', 'GREEN'],
  removed: ['-', 'RED'],
  changed: ['~', 'YELLOW'],
};

const dictsAt = (holder: Dict, key: string): Dict[] =>
  (listAt(holder, key) ?? []).filter((item) => item instanceof Dict);
const counted = (count = 0, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

function crowd(ids: readonly string[]): string {
  return `${counted(ids.length, 'minion')}: ${nameSome(ids)}`;
}

/** The report of `state.check`. Errors come last, where a terminal leaves them in sight. */
export function formatCheck(report: Value, style: Style): string {
  if (!(report instanceof Dict) || !report.has('unjudged')) throw new ShapeError();
  const changes = dictAt(report, 'changes');
  const findings = SECTIONS.flatMap(([key, label, color]) =>
    dictsAt(report, key).map((finding) => formatFinding(finding, style.paint(color, label))),
  );
  const [unjudged, warnings, errors] = SECTIONS.map(([key]) => dictsAt(report, key).length);
  const checked = `${counted(numberAt(report, 'minions'), 'minion')}, ${counted(numberAt(report, 'states'), 'state')}`;
  const summary = `Checked ${checked}: ${counted(errors, 'error')}, ${counted(warnings, 'warning')}, ${unjudged} not judged.`;
  return [
    ...(changes ? formatChanges(changes, style) : []),
    ...findings,
    style.paint(errors ? 'RED' : 'GREEN', summary),
  ].join('\n\n');
}

function formatFinding(finding: Dict, label: string): string {
  const [file, minions] = [textAt(finding, 'file'), textsAt(finding, 'minions')];
  const tree = textAt(finding, 'tree') === 'pillar' ? 'pillar ' : '';
  const place = file === undefined ? '' : `${tree}${file}:${numberAt(finding, 'line')}: `;
  const lines = [...(textAt(finding, 'cause') ?? '').split('\n'), ...(minions.length > 0 ? [crowd(minions)] : [])];
  return [
    `${visible(place)}${label} (${textAt(finding, 'kind')})`,
    ...lines.map((line) => `    ${visible(line)}`),
  ].join('\n');
}

function formatChanges(changes: Dict, style: Style): string[] {
  const undecided = textsAt(changes, 'undecided');
  const [touched, untouched] = [numberAt(changes, 'touched'), numberAt(changes, 'untouched')];
  return [
    ...dictsAt(changes, 'groups').map((group) => formatGroup(group, style)),
    `The change touches ${counted(touched, 'minion')}, and leaves ${untouched} untouched.`,
    ...(undecided.length > 0 ? [visible(`It can only touch what is not judged on ${crowd(undecided)}`)] : []),
  ];
}

function formatGroup(group: Dict, style: Style): string {
  const marked = (change: string, text: string): string => {
    const [sign, color] = SIGNS[change] ?? ['?', 'CYAN'];
    return style.paint(color, visible(`  ${sign} ${text}`));
  };
  const states = Object.keys(SIGNS).flatMap((change) =>
    dictsAt(group, change).flatMap((state) => {
      const [id, fun, name, sls] = ['id', 'function', 'name', 'sls'].map((key) => textAt(state, key));
      return [marked(change, `${id} (${fun}${name === id ? '' : ` ${name}`}, in ${sls})`), ...details(state, style)];
    }),
  );
  return [
    style.paint('CYAN', visible(crowd(textsAt(group, 'minions')))),
    ...states,
    ...dictsAt(group, 'pillar').map((entry) => marked(textAt(entry, 'change') ?? '', `pillar ${textAt(entry, 'key')}`)),
    ...textsAt(group, 'unjudged_files').map((file) => marked('', `${file} differs, with an effect that is not known`)),
  ].join('\n');
}

function details(state: Dict, style: Style): string[] {
  const entries = [...(dictAt(state, 'arguments') ?? []), ...(dictAt(state, 'content') ?? [])];
  return entries.flatMap(([key, change]) => {
    const text =
      change instanceof Dict
        ? (textAt(change, 'diff') ?? `${repr(change.get('old') ?? null)} -> ${repr(change.get('new') ?? null)}`)
        : str(change);
    if (!text.endsWith('\n')) return [visible(`      ${str(key)}: ${text}`)];
    const lines = text.slice(0, -1).split('\n');
    return [
      visible(`      ${str(key)}:`),
      ...lines.map((line) => style.paint(line.startsWith('+') ? 'GREEN' : 'RED', visible(`        ${line}`))),
    ];
  });
}

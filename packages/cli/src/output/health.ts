import { Dict, dictAt, numberAt, sequenceItems, str, textAt, textsAt, truthy, type Value } from '@brine/values';
import { ShapeError } from './shape.ts';
import type { Color, Style } from './style.ts';
import { nameSome } from './text.ts';

const COLORS = new Map<string, Color>([
  ['ok', 'GREEN'],
  ['warning', 'YELLOW'],
  ['critical', 'RED'],
]);

function dicts(value: Value | undefined): Dict[] {
  const items = sequenceItems(value);
  if (!items?.every((item) => item instanceof Dict)) throw new ShapeError();
  return items as Dict[];
}

export function timeAt(source: Dict, key: string): string | undefined {
  const seconds = numberAt(source, key);
  return seconds ? `${new Date(seconds * 1000).toISOString().slice(0, 19).replace('T', ' ')} UTC` : undefined;
}

function indent(text: string, width: number): string {
  return text.trimEnd().replace(/^/gm, ' '.repeat(width));
}

/** The first line is a Nagios plugin's: the status, then performance data after a bar. */
export function formatHealth(report: Value, style: Style): string {
  if (!(report instanceof Dict)) throw new ShapeError();
  const label = (level = ''): string => style.paint(COLORS.get(level) ?? 'RED', level.toUpperCase());
  // A minion chooses its own id, and a bar in it would start the performance data.
  const plain = (text = ''): string => style.safe(text).replaceAll('|', '?');
  const [alerts, counts] = [dicts(report.get('alerts')), dictAt(report, 'minions')];
  const names = [...new Set(alerts.map((alert) => textAt(alert, 'name')))].join(', ');
  const fleet = counts && `${numberAt(counts, 'up')} of ${numberAt(counts, 'accepted')} minions up`;
  const figures = counts ? ` | ${[...counts].map(([name, count]) => `${str(name)}=${str(count)}`).join(' ')}` : '';
  const place = (alert: Dict): string => (textAt(alert, 'master') ? ` on ${plain(textAt(alert, 'master'))}` : '');
  const masters = dicts(report.get('masters') ?? []).map((master) => {
    const duties = textsAt(master, 'duties').join(', ');
    const facts = [`minions: ${numberAt(master, 'minions')}`, ...(duties ? [`duties: ${duties}`] : [])];
    return `Master ${plain(textAt(master, 'id'))}: ${label(textAt(master, 'status'))}; ${plain(facts.join('; '))}`;
  });
  const findings = alerts.map((alert) =>
    [
      `${label(textAt(alert, 'severity'))} ${plain(textAt(alert, 'name'))}${place(alert)}, since ${timeAt(alert, 'since')}`,
      indent(plain(textAt(alert, 'summary')), 2),
      indent(`Remedy: ${plain(textAt(alert, 'remedy'))}`, 2),
    ].join('\n'),
  );
  return [
    `${label(textAt(report, 'status'))}: ${[names, fleet].filter(Boolean).join('; ')}${figures}`,
    ...(masters.length > 0 ? [masters.join('\n')] : []),
    ...findings,
  ].join('\n\n');
}

/** Minions that failed alike are shown together. */
export function formatFailures(failures: Value, style: Style): string {
  const sections = dicts(failures).map((failure) => {
    const [state, fun, name, sls] = ['state', 'function', 'name', 'sls'].map((key) => textAt(failure, key));
    const details = [name === state ? fun : `${fun} ${name}`, ...(sls ? [`in ${sls}`] : [])].join(', ');
    const alike = new Map<string, [id: string, outcome: Dict][]>();
    for (const [id, outcome] of dictAt(failure, 'minions') ?? []) {
      if (!(outcome instanceof Dict)) throw new ShapeError();
      const key = `${truthy(outcome.get('still_failing'))} ${textAt(outcome, 'comment')}`;
      if (!alike.get(key)?.push([str(id), outcome])) alike.set(key, [[str(id), outcome]]);
    }
    const title = style.paint('CYAN', `${state ?? 'No state ran'} (${details})`);
    return [title, ...[...alike.values()].map((group) => describeAlike(group, style))].join('\n');
  });
  return sections.join('\n\n') || 'No failed states.';
}

function describeAlike(group: [id: string, outcome: Dict][], style: Style): string {
  const latest = (key: string): Dict =>
    group.map(([, outcome]) => outcome).reduce((a, b) => ((numberAt(b, key) ?? 0) > (numberAt(a, key) ?? 0) ? b : a));
  const failed = latest('failed_at');
  const ids = nameSome(group.map(([id]) => id));
  return [
    truthy(failed.get('still_failing'))
      ? style.paint('RED', `  Failing on: ${ids}`)
      : style.paint('GREEN', `  No longer failing on: ${ids}`),
    `    Last failed: ${timeAt(failed, 'failed_at')}, job ${style.safe(textAt(failed, 'jid') ?? '')}`,
    `    Last passed: ${timeAt(latest('last_passed'), 'last_passed') ?? 'never seen to pass'}`,
    `    Comment:     ${indent(style.safe(textAt(failed, 'comment') ?? ''), 17).trimStart()}`,
  ].join('\n');
}

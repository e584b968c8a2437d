import type { Violation } from './checker.ts';
import type { Entry } from './history.ts';
import { Timeline } from './timeline.ts';

const SHOWN_VIOLATIONS = 40;

function tally(title: string, names: readonly string[]): string {
  const counts = [...new Set(names)].sort().map((name) => `${name} ${names.filter((each) => each === name).length}`);
  return `${title}: ${names.length}${counts.length > 0 ? ` (${counts.join(', ')})` : ''}`;
}

function clusterLines(timeline: Timeline): string[] {
  const [ran, acknowledged, stored] = [
    timeline.all('wave ran'),
    timeline.all('wave acknowledged'),
    timeline.all('wave audited'),
  ];
  if (ran.length === 0) return [];
  const results = stored.reduce((total, wave) => total + Object.keys(wave.results).length, 0);
  return [
    `Swarm: ${stored.length} jobs, ${ran.length} runs, ${acknowledged.length} returns acknowledged, ${results} stored`,
    ...timeline.all('drill').map(({ kind, swarm, real, silent, tookMs, cpu }) => {
      const outcome =
        silent.length > 0 ? `${silent.length} stayed silent` : `all answered after ${(tookMs / 1000).toFixed(1)} s`;
      const used = Object.entries(cpu).map(([name, seconds]) => `${name} ${seconds.toFixed(1)}`);
      return `Drill ${kind}, with ${swarm} swarm and ${real} real minions: ${outcome} (CPU s: ${used.join(', ')})`;
    }),
  ];
}

export function report(entries: readonly Entry[], violations: readonly Violation[]): string {
  const timeline = new Timeline(entries);
  const states = (type: 'audited' | 'answered'): string[] =>
    timeline.all(type).flatMap(({ standings }) => Object.values(standings).map(({ state }) => state));
  const [faults, healed] = [timeline.all('fault'), timeline.all('healed')];
  const overlaps = faults.map(({ at }, index) => index + 1 - healed.filter((each) => each.at < at).length);
  const kinds = faults.map(({ kind }) => kind);
  const rules = violations.map(({ rule }) => rule);
  return [
    tally('Faults', kinds),
    `Most faults at once: ${Math.max(0, ...overlaps)}`,
    `Jobs: ${timeline.all('submitted').length} sent, ${timeline.all('audited').length} stored`,
    `Runs on a minion: ${timeline.all('started').length} started, ${timeline.all('finished').length} finished`,
    `Returns seen: ${timeline.all('announced').length} as events, ${timeline.all('printed').length} from salt`,
    tally('States on the way', states('answered')),
    tally('States in the end', states('audited')),
    ...clusterLines(timeline),
    tally('Violations', rules),
    ...violations.slice(0, SHOWN_VIOLATIONS).map(({ rule, what }) => `  ${rule}: ${what.slice(0, 400)}`),
  ].join('\n');
}

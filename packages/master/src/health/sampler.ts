import type { HealthSettings } from '@brine/runner';
import type { MasterCore } from '../core.ts';
import type { Prober } from '../presence/prober.ts';
import type { Standing } from './standings.ts';

export function median(numbers: readonly number[]): number | undefined {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
}

/** Pings a few minions at a time, to time the round trip and to catch those that are connected and do not answer. */
export class Sampler {
  /** The round trips of the latest sample, in seconds. Undefined until there has been one. */
  latest: number[] | undefined;
  private readonly core: Pick<MasterCore, 'activity' | 'roster'>;
  private readonly settings: HealthSettings;
  private readonly prober: Prober;
  private isBusy = false;

  constructor(core: Sampler['core'], settings: HealthSettings, prober: Prober) {
    this.core = core;
    this.settings = settings;
    this.prober = prober;
  }

  async run(minions: readonly Standing[]): Promise<void> {
    if (this.isBusy) return;
    const { roster, activity } = this.core;
    const sample = this.choose(minions.filter(({ id }) => roster.isHere(id)));
    const answersBefore = new Map(sample.map((standing) => [standing, standing.lastAnswer]));
    for (const standing of sample) standing.pingedAt = performance.now();
    this.isBusy = true;
    const took = await this.prober.ping(
      sample.map(({ id }) => id),
      this.settings.ping_timeout * 1000,
    );
    this.isBusy = false;
    for (const standing of sample) {
      activity.emit('ping', took.get(standing.id));
      if (took.has(standing.id) || standing.lastAnswer !== answersBefore.get(standing)) continue;
      standing.isSilent = true;
    }
    this.latest = [...took.values()];
  }

  /** Those that have been quiet for longest. Those in trouble have places of their own, so that they crowd nobody out. */
  private choose(connected: Standing[]): Standing[] {
    const { ping_sample: size, alerts } = this.settings;
    const isTroubled = ({ isSilent, skew }: Standing): boolean =>
      isSilent || Math.abs(skew) > alerts.clock_skew.seconds;
    const troubled = connected.filter(isTroubled).sort((a, b) => a.pingedAt - b.pingedAt);
    const others = connected
      .filter((standing) => !isTroubled(standing))
      .sort((a, b) => (a.lastAnswer ?? 0) - (b.lastAnswer ?? 0) || a.pingedAt - b.pingedAt);
    return [...troubled.slice(0, size), ...others.slice(0, size)];
  }
}

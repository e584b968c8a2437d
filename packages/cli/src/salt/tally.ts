import type { Outcome } from '@brine/client';

const RULE = '-'.repeat(43);

/** Who returned, who failed and who stayed silent. */
export class Tally {
  returned = 0;
  /** Negative codes, which mean a signal, do not count here: Salt passes over them. */
  highestRetcode = 0;
  readonly failed: string[] = [];
  readonly silent: string[] = [];

  add(outcome: Outcome): void {
    if (outcome.kind === 'silent') {
      this.silent.push(outcome.id);
      return;
    }
    this.returned++;
    this.highestRetcode = Math.max(this.highestRetcode, outcome.retcode);
    if (outcome.retcode !== 0) this.failed.push(outcome.id);
  }

  get total(): number {
    return this.returned + this.silent.length;
  }

  get allWell(): boolean {
    return this.failed.length === 0 && this.silent.length === 0;
  }

  summary(verbose: boolean): string {
    const named = (label: string, ids: string[]): string[] =>
      verbose && ids.length > 0 ? [`${label}: ${ids.join(' ')}`] : [];
    return [
      '\n',
      RULE,
      'Summary',
      RULE,
      `# of minions targeted: ${this.total}`,
      `# of minions returned: ${this.returned}`,
      `# of minions that did not return: ${this.silent.length}`,
      `# of minions with errors: ${this.failed.length}`,
      ...named('Minions not responding', this.silent),
      ...named('Minions with failures', this.failed),
      RULE,
    ].join('\n');
  }
}

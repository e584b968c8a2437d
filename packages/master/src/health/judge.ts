import { errorMessage, type Logger } from '@brine/host';
import type { AlertName, AlertSettings } from '@brine/runner';
import type { Alerts } from './alerts.ts';
import { CHECKS, isAboutFleet, type Snapshot } from './checks.ts';

/** Turns the checks' findings into alerts, once they have lasted, and resolves those that have gone. */
export class Judge {
  private readonly alerts: Alerts;
  private readonly settings: AlertSettings;
  private readonly log: Logger;
  private readonly startedAt = performance.now();
  /** By alert and subject: when each finding was first made without a break, and when last. */
  private readonly spells = new Map<AlertName, Map<string, { first: number; last: number }>>();

  constructor(alerts: Alerts, settings: AlertSettings, log: Logger) {
    this.alerts = alerts;
    this.settings = settings;
    this.log = log;
  }

  /** With `aboutFleet`, only the checks that are about the fleet, or only the others. */
  judge(snapshot: Snapshot, aboutFleet?: boolean): void {
    for (const name of Object.keys(CHECKS) as AlertName[]) {
      if (aboutFleet !== undefined && aboutFleet !== isAboutFleet(name)) continue;
      try {
        this.judgeOne(name, snapshot);
      } catch (error) {
        this.log.error(`Cannot check for ${name}: ${errorMessage(error)}`);
      }
    }
  }

  private judgeOne<Name extends AlertName>(name: Name, snapshot: Snapshot): void {
    const [check, now] = [CHECKS[name], performance.now()];
    const settings: AlertSettings[AlertName] = this.settings[name];
    const findings = settings.enabled ? check.find(snapshot, this.settings[name]) : [];
    if (!findings) return;
    const before = this.spells.get(name);
    const spells = new Map<string, { first: number; last: number }>();
    this.spells.set(name, spells);
    for (const { subject = '', severity, ...finding } of findings) {
      const first = before?.get(subject)?.first ?? now;
      spells.set(subject, { first, last: now });
      // A check says `critical` for what cannot wait.
      const isDue = check.timesItself || severity === 'critical' || now - first >= settings.after * 1000;
      if (isDue || this.alerts.find(name, subject)) {
        this.alerts.raise({ ...finding, name, subject, severity: severity ?? settings.severity });
      }
    }
    for (const { subject } of this.alerts.open().filter((alert) => alert.name === name && !spells.has(alert.subject))) {
      const spell = before?.get(subject) ?? { first: this.startedAt, last: this.startedAt };
      if (settings.enabled && now - spell.last < settings.clear_after * 1000) spells.set(subject, spell);
      else this.alerts.resolve(name, subject);
    }
  }
}

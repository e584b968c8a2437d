import { DateTime, Dict, dict } from '@brine/values';
import { expect, it } from 'vitest';
import recorded from '../../../fixtures/schedule-times.json';
import { readCalendar } from '../src/calendar.ts';
import { parseCalendarTime, ScheduleProblem } from '../src/index.ts';

const today = Date.parse(recorded.today);
const shown = (time: number | undefined) => (time ? DateTime.fromTimestamp(time / 1000).isoformat() : null);
const replay = (cases: object, read: (text: string) => unknown) =>
  expect(Object.fromEntries(Object.keys(cases).map((text) => [text, read(text)]))).toEqual(cases);

it('reads times as dateutil does', () => {
  replay(recorded.times, (text) => shown(parseCalendarTime(text)?.seenFrom(today)));
});

it('reads a zone, on which Salt fails', () => {
  const instants = ['2026-06-03T10:00:00Z', '2026-06-03 12:00 +02:00', 'June 3 2026 5am -0500'];
  expect(instants.map((text) => parseCalendarTime(text)?.next(0))).toEqual(Array(3).fill(Date.UTC(2026, 5, 3, 10)));
});

it('reads cron expressions as croniter does', () => {
  replay(recorded.crons, (cron) => {
    try {
      const calendar = readCalendar(dict({ cron }), new Dict());
      let time = today;
      return Array.from({ length: 5 }, () => {
        time = calendar?.next(time) ?? 0;
        return shown(time);
      });
    } catch (error) {
      if (error instanceof ScheduleProblem) return null;
      throw error;
    }
  });
});

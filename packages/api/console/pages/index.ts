import { Check } from './check.tsx';
import { Drift } from './drift.tsx';
import { Events } from './events.tsx';
import { Job } from './job.tsx';
import { Jobs } from './jobs.tsx';
import { Keys } from './keys.tsx';
import { Minion } from './minion.tsx';
import { Minions } from './minions.tsx';
import { Overview } from './overview.tsx';
import type { Page } from './page.ts';
import { Run } from './run.tsx';

export const PAGES: readonly Page[] = [
  { name: 'overview', title: 'Overview', key: 'o', icon: 'M3 12h4l3-8 4 16 3-8h4', List: Overview },
  {
    name: 'minions',
    title: 'Minions',
    key: 'm',
    icon: 'M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01',
    List: Minions,
    Detail: Minion,
  },
  { name: 'drift', title: 'Drift', key: 'd', icon: 'M3 17h18M3 17c7 0 9-9 17-10M17 4l3 3-3 3', List: Drift },
  { name: 'keys', title: 'Keys', key: 'k', icon: 'M12 15a4 4 0 1 1-8 0 4 4 0 0 1 8 0zM11 12l9-8M16 8l3 3', List: Keys },
  { name: 'jobs', title: 'Jobs', key: 'j', icon: 'M4 6l2 2 3-4M4 16l2 2 3-4M13 7h7M13 17h7', List: Jobs, Detail: Job },
  { name: 'check', title: 'Check', key: 'c', icon: 'M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6zM9 12l2 2 4-4', List: Check },
  { name: 'run', title: 'Run', key: 'r', icon: 'M5 7l5 5-5 5M13 18h6', List: Run },
  { name: 'events', title: 'Events', key: 'e', icon: 'M13 3L5 14h6l-1 7 8-11h-6z', List: Events },
];

import { dict } from '@brine/values';
import { afterEach, expect, it, vi } from 'vitest';
import { Backoff } from '../src/link/backoff.ts';

afterEach(() => void vi.useRealTimers());

it('keeps its first pause through a restart, and then grows it', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const backoff = new Backoff(dict({ recon_default: 1000, recon_max: 3000 }), 2000);
  const pause = () => {
    const ms = backoff.nextMs();
    vi.advanceTimersByTime(ms);
    return ms;
  };
  expect(Array.from({ length: 7 }, pause)).toEqual([1000, 1000, 1000, 1500, 2250, 3000, 3000]);
  backoff.reset();
  expect([pause(), pause()]).toEqual([1000, 1000]);
});

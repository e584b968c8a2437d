import { Socket } from 'node:net';
import { Counters, Logger } from '@brine/host';
import { expect, it } from 'vitest';
import { SocketBudget } from '../src/index.ts';

it('makes room by closing idle connections, the latest first, and otherwise refuses new ones', () => {
  const counters = new Counters();
  // Four connections fit, and six for a moment.
  const budget = new SocketBudget(8, new Logger(() => {}), counters);
  const sockets = Array.from({ length: 6 }, () => new Socket());
  expect(sockets.every((socket) => budget.admit(socket))).toBe(true);
  const refused = new Socket();
  expect([budget.admit(refused), refused.destroyed]).toEqual([false, true]);

  for (const [index, socket] of sockets.slice(0, 4).entries()) budget.noteIdle(socket, 1000 * (index - 4));
  budget.noteBusy(sockets[3] as Socket);
  expect(budget.admit(new Socket())).toBe(true);
  expect(sockets.map(({ destroyed }) => destroyed)).toEqual([false, true, true, false, false, false]);
  expect([counters.get('connections_refused'), counters.get('idle_connections_closed')]).toEqual([1, 2]);
});

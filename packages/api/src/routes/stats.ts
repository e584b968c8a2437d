import { Float } from '@brine/values';
import type { Routes } from '../api.ts';
import { answering } from '../http/replies.ts';

/** Counts requests. Add it before the other routes. The names are CherryPy's, which dashboards read. */
export const statsRoutes: Routes = (app, api) => {
  const startedAt = Date.now() / 1000;
  const totals = { requests: 0, current: 0, read: 0, written: 0, seconds: 0 };
  app.addHook('onRequest', async (request, reply) => {
    const begun = performance.now();
    totals.requests++;
    totals.current++;
    reply.raw.once('close', () => {
      totals.current--;
      totals.read += Buffer.isBuffer(request.body) ? request.body.length : 0;
      totals.written += Number(reply.getHeader('content-length') ?? 0);
      totals.seconds += (performance.now() - begun) / 1000;
    });
  });
  app.get(
    '/stats',
    answering(async (request) => {
      if (!api.settings.openStats) await api.sessions.audit(await api.sessions.of(request), 'stats', 'allowed');
      const now = Date.now() / 1000;
      return {
        'CherryPy Applications': {
          Enabled: true,
          'Current Requests': totals.current,
          'Current Time': new Float(now),
          'Requests/Second': new Float(totals.requests / (now - startedAt)),
          'Start Time': new Float(startedAt),
          'Total Bytes Read': totals.read,
          'Total Bytes Written': totals.written,
          'Total Requests': totals.requests,
          'Total Time': new Float(totals.seconds),
          Uptime: new Float(now - startedAt),
          Requests: {},
        },
        Brine: { 'Event Streams Dropped': api.counters.get('event_streams_dropped') },
      };
    }),
  );
};

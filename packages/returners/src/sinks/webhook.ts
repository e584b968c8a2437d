import { type Dict, dictAt, str, truthy } from '@brine/values';
import { type Origin, Rejection, type Sink, textOf, toJson, wholeOf } from './sink.ts';

/** These say that the request's content is at fault. Any other failure may pass, or be mended. */
const REJECTING_STATUSES = [400, 413, 422];

/** Posts each item as a JSON object, or with `batch` many in a list. */
export function openWebhook(settings: Dict, origin: Origin): Sink {
  const given = [...(dictAt(settings, 'headers') ?? [])].map(([name, value]) => [str(name), str(value)]);
  const headers = { 'content-type': 'application/json', ...Object.fromEntries(given) };
  const takesBatches = truthy(settings.get('batch'));
  return {
    takesBatches,
    async write(items) {
      const documents = items.map(wholeOf);
      for (const document of takesBatches ? [documents] : documents) {
        post(origin, textOf(settings, 'url'), headers, toJson(document));
      }
    },
  };
}

/** A hook's address is its password, and the answer may quote it, so errors show neither. */
export function post(origin: Origin, url: string, headers: Record<string, string>, body: string): void {
  const { status } = origin.httpRequest(origin.network, { url, method: 'POST', headers, body, followRedirects: false });
  if (status >= 200 && status < 300) return;
  const problem = `${new URL(url).host} answered with status ${status}`;
  throw REJECTING_STATUSES.includes(status) ? new Rejection(problem) : new Error(problem);
}

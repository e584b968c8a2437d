import { unzipSync } from 'node:zlib';
import { errorMessage, MAX_OUTPUT_BYTES, sleepSync, writeFileAtomic } from '@brine/host';
import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { Dict, dict, parseJson, textOrBytes, toBytes, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { attempt } from '../file/errors.ts';
import { type HttpResponse, httpRequest, redactUrl } from '../file/source/index.ts';
import { type QueryArgs, queryParams, request_interval, wait_for } from './params.ts';
import { buildRequest } from './request.ts';

/** A request that gets no answer, or a bad one, gives an `error` key and does not throw. */
export function query(context: Context, args: QueryArgs): Dict {
  if (args.backend) context.log.warnOnce("Brine has one HTTP client, so http.query's 'backend' has no effect.");
  const url = args.test ? args.test_url : args.url;
  if (url === null) return new Dict();
  const result = dict({ test: args.test || undefined });
  const request = attempt(`Cannot query ${redactUrl(url)}`, () => buildRequest(context, { ...args, url }));
  let response: HttpResponse;
  try {
    response = httpRequest(args.opts ? context.opts.copy().update(args.opts) : context.opts, request);
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    if (args.status) result.set('status', 0);
    return result.set(
      'error',
      error.message.includes('ECONNREFUSED') ? '[Errno 111] Connection refused' : error.message,
    );
  }
  const bytes = contentOf(response);
  const body = args.decode_body ? textOrBytes(bytes) : bytes;
  const { status, reason } = response;
  if (status >= 300 && args.raise_error)
    return result.update(dict({ status, error: `HTTP ${status}: ${reason}`, body }));
  return attempt(`Cannot use the response from ${redactUrl(url)}`, () =>
    describe(result.set('body', body), response, bytes, args),
  );
}

function contentOf({ headers, body }: HttpResponse): Uint8Array {
  if (body.length === 0 || !/^(gzip|deflate)$/i.test(String(headers['content-encoding']))) return body;
  try {
    return unzipSync(body, { maxOutputLength: MAX_OUTPUT_BYTES });
  } catch (error) {
    throw new CommandError(`Cannot decompress the response: ${errorMessage(error)}`);
  }
}

function describe(result: Dict, response: HttpResponse, bytes: Uint8Array, args: QueryArgs): Dict {
  const headers = Object.entries(response.headers).map(([name, value = '']): [string, string] => [
    name.replace(/(?<=^|-)[a-z]/g, (letter) => letter.toUpperCase()),
    String(value),
  ]);
  for (const path of [args.text_out, args.decode && args.decode_out]) if (path) writeFileAtomic(path, bytes);
  if (args.headers_out) writeFileAtomic(args.headers_out, headers.map((pair) => `${pair.join(': ')}\n`).join(''));
  if (args.status) result.set('status', response.status);
  if (args.headers) result.set('headers', new Dict(headers));
  const form = args.decode ? formOf(response, args.decode_type) : undefined;
  if (form && form !== 'plain') result.set('dict', decode(form, toBytes(bytes).toString()));
  if (args.text || form === 'plain') result.set('text', result.get('body') ?? null);
  return result;
}

function formOf({ headers }: HttpResponse, wanted: string): string {
  const type = String(headers['content-type'] ?? 'json');
  return wanted === 'auto' ? (['xml', 'json', 'yaml'].find((form) => type.includes(form)) ?? 'plain') : wanted;
}

function decode(form: string, text: string): Value {
  if (form === 'json') return parseJson(text, 'the body');
  if (form === 'yaml') return loadYaml(text, 'the body');
  throw new CommandError(`'${form}' cannot be decoded; decode_type may be json, yaml or plain`);
}

const DEFAULT_INTERVAL_SECONDS = 0.5;

/** Tries until a result is good or the time is up, and gives the last result. */
export function keepTrying<T>(
  seconds: number,
  interval: number | null,
  attempt: () => T,
  isGood: (result: T) => boolean,
): T {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const result = attempt();
    const left = deadline - performance.now();
    if (isGood(result) || left <= 0) return result;
    sleepSync(Math.min(left, (interval ?? DEFAULT_INTERVAL_SECONDS) * 1000));
  }
}

export function queryUntilAnswered(context: Context, args: QueryArgs, seconds: number, interval: number | null): Dict {
  return keepTrying(
    seconds,
    interval,
    () => query(context, args),
    (result) => !result.has('error'),
  );
}

const params = { ...queryParams, status: param.flag(false), test: param.flag(false) };

export const httpFunctions = [
  defineFunction({
    name: 'http.query',
    doc:
      'Makes an HTTP request and gives the `body`, with the `status`, `headers`, `text` or decoded `dict` if asked. ' +
      'A failure is reported under `error`.',
    params: { url: param.text(), ...params },
    run: query,
  }),
  defineFunction({
    name: 'http.wait_for_successful_query',
    doc: 'Repeats `http.query` until it gives no error, for at most `wait_for` seconds.',
    params: { url: param.text(), wait_for, ...params, request_interval },
    run: (context, args) => queryUntilAnswered(context, args, args.wait_for, args.request_interval),
  }),
];

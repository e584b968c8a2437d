import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Context, InvocationError } from '@brine/plugin';
import { Dict, sequenceItems, splitLines, str, toBytes, type Value } from '@brine/values';
import { basicAuth, type HttpRequest } from '../file/source/index.ts';
import type { QueryArgs } from './params.ts';

/** Python's `urlencode`, for a dictionary or a list of pairs. */
function formEncode(fields: Value): string {
  const pairs = fields instanceof Dict ? [...fields] : sequenceItems(fields)?.map(sequenceItems);
  if (!pairs?.every((pair) => pair?.length === 2)) {
    throw new InvocationError("'params' must be a dictionary or a list of pairs");
  }
  const encode = (part: Value): string =>
    encodeURIComponent(str(part))
      .replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`)
      .replaceAll('%20', '+');
  return pairs.map((pair) => pair?.map(encode).join('=')).join('&');
}

function readTemplate(
  context: Context,
  path: string,
  renders: boolean,
  pipe: string | null,
  variables: Dict | null,
): Value {
  const source = readFileSync(path);
  if (!renders) return source;
  return context.renderer.renderData(
    { source, path, saltenv: 'base', variables: variables ?? undefined },
    pipe ?? undefined,
  ).data;
}

function headersOf(context: Context, args: QueryArgs): Map<string, string> {
  const { header_file, header_render, header_renderer, template_dict } = args;
  const filed = header_file ? readTemplate(context, header_file, header_render, header_renderer, template_dict) : null;
  const lines =
    filed === null || filed instanceof Dict ? (args.header_list ?? []) : splitLines(bytesOf(filed).toString());
  const pairs = [
    ...(filed instanceof Dict ? filed : (args.header_dict ?? [])),
    ...lines.filter((line) => line.includes(':')).map((line) => line.split(/:(.*)/s, 2)),
  ];
  const headers = new Map(pairs.map(([name = '', value = '']) => [str(name).trim().toLowerCase(), str(value).trim()]));
  const [user, password] = args.auth ?? [args.username, args.password];
  if (user) headers.set('authorization', basicAuth(user, password ?? ''));
  if (args.agent) headers.set('user-agent', args.agent);
  return headers;
}

function bytesOf(data: Value): Buffer {
  return toBytes(data instanceof Uint8Array ? data : data instanceof Dict ? formEncode(data) : str(data));
}

/** A form with one field that holds a file. */
function multipart(
  content: Buffer,
  { formdata_fieldname, formdata_filename }: QueryArgs,
): [type: string, body: Buffer] {
  if (!formdata_fieldname) throw new InvocationError('formdata_fieldname is required when formdata=True');
  const quote = (text: string): string => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const boundary = randomUUID();
  const names = `name=${quote(formdata_fieldname)}${formdata_filename ? `; filename=${quote(formdata_filename)}` : ''}`;
  const head = `--${boundary}\r\nContent-Disposition: form-data; ${names}\r\n\r\n`;
  return [
    `multipart/form-data; boundary=${boundary}`,
    Buffer.concat([head, content, `\r\n--${boundary}--\r\n`].map(toBytes)),
  ];
}

export function buildRequest(context: Context, args: QueryArgs): HttpRequest {
  const { data_file, data_render, data_renderer, template_dict } = args;
  const method = args.method.toUpperCase();
  const headers = headersOf(context, args);
  const data = data_file ? readTemplate(context, data_file, data_render, data_renderer, template_dict) : args.data;
  let body = data === null ? undefined : bytesOf(data);
  if (args.formdata) {
    const [type, form] = multipart(body ?? Buffer.alloc(0), args);
    headers.set('content-type', type);
    body = form;
  }
  if (method === 'POST' && !headers.has('content-type'))
    headers.set('content-type', 'application/x-www-form-urlencoded');
  if (body) headers.set('content-length', String(body.length));
  const base = args.url.replace(/#.*/s, '');
  const query = args.params === null ? '' : formEncode(args.params);
  return {
    url: query ? `${base}${base.includes('?') ? '&' : '?'}${query}` : base,
    method,
    headers: Object.fromEntries(headers),
    body,
    verifySsl: args.verify_ssl ?? undefined,
    caBundle: args.ca_bundle ?? undefined,
    certificate: args.cert ?? undefined,
  };
}

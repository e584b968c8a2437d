import { Dict, PyError, parseJson, SourceError, type Value } from '@brine/values';
import { loadYaml, parseArgument } from '@brine/yaml';
import type { FastifyRequest } from 'fastify';
import { HttpError } from './errors.ts';

const READERS = new Map<string, (text: string) => Value>([
  ['application/json', (text) => parsed(text, parseJson, 'JSON')],
  ['application/x-yaml', (text) => parsed(text, loadYaml, 'YAML')],
  ['text/yaml', (text) => parsed(text, loadYaml, 'YAML')],
  ['application/x-www-form-urlencoded', readForm],
  // A browser's `fetch` gives this type to any text.
  ['text/plain', jsonOrText],
]);

export function bodyText({ body }: FastifyRequest): string {
  return Buffer.isBuffer(body) ? body.toString('utf8') : '';
}

/** None for an empty body. */
export function readBody(request: FastifyRequest): Value {
  const text = bodyText(request);
  if (text === '') return null;
  const [type = ''] = (request.headers['content-type'] ?? '').split(';');
  const read = READERS.get(type.trim().toLowerCase());
  if (!read) throw new HttpError(406, 'Content type not supported');
  return read(text);
}

/** The commands of a request: one dictionary, or a list of them. */
export function readLowstates(request: FastifyRequest): Dict[] {
  const body = readBody(request);
  const items = body instanceof Dict && body.size > 0 ? [body] : body;
  if (!Array.isArray(items)) throw new HttpError(400, 'Lowstates must be a list');
  if (!items.every((item) => item instanceof Dict)) throw new HttpError(400, 'Each lowstate must be a dictionary');
  return items;
}

function parsed(text: string, parse: (text: string, file: string) => Value, format: string): Value {
  try {
    return parse(text, 'body');
  } catch (error) {
    if (!(error instanceof SourceError || error instanceof PyError || error instanceof RangeError)) throw error;
    // The message goes to the sender only, so it may quote a password.
    throw new HttpError(400, `Invalid ${format} document: ${error.message}`);
  }
}

function jsonOrText(text: string): Value {
  try {
    return parsed(text, parseJson, 'JSON');
  } catch (error) {
    if (error instanceof HttpError) return text;
    throw error;
  }
}

/** A name that comes twice makes a list. `arg` and `kwarg` are read as on a command line. */
function readForm(text: string): Dict {
  const fields = new Map<string, Value[]>();
  for (const [name, value] of new URLSearchParams(text)) {
    if (value === '') continue;
    const values = fields.get(name) ?? [];
    values.push(name === 'arg' || name === 'kwarg' ? parseArgument(value) : value);
    fields.set(name, values);
  }
  return new Dict([...fields].map(([name, all]) => [name, name === 'arg' || all.length > 1 ? all : (all[0] ?? null)]));
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deepCopy, dict, parseJson, SourceError } from '@brine/values';
import { Dialect, Environment, readSyntax } from '../src/index.ts';

export const FIXTURES = join(__dirname, '../../../fixtures/jinja');

const sharedText = readFileSync(join(FIXTURES, 'shared.json'), 'utf8');
const sharedFiles = JSON.parse(sharedText).files;
const sharedContext = parseJson(sharedText).get('context');
const plainJinja = new Dialect();

export function render({ template, files = {}, options = {}, lenient = false }, dialect = plainJinja) {
  const sources = new Map(Object.entries({ ...sharedFiles, ...files }));
  const environment = new Environment(dialect, {
    syntax: readSyntax(dict(options)).syntax,
    strict: !lenient,
    globals: deepCopy(sharedContext),
    loader: { load: (name) => (sources.has(name) ? { source: sources.get(name), file: name } : undefined) },
  });
  return environment.render({ source: template, file: 'main' });
}

/** The text, or the SourceError. Any other exception is a fault of the engine's, and escapes. */
export function attempt(input, dialect = plainJinja) {
  try {
    return render(input, dialect).text;
  } catch (error) {
    if (error instanceof SourceError) return error;
    throw error;
  }
}

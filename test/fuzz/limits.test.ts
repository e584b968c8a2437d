import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../support/paths.ts';

it('takes input within each limit and refuses input past it, in 512 MiB and 30 s of processor time', () => {
  const node = [process.execPath, '--max-old-space-size=512', '--import', 'tsx', join(__dirname, 'past-limits.ts')];
  const output = execFileSync('sh', ['-c', 'ulimit -t 30; exec "$@"', 'sh', ...node], { cwd: ROOT, encoding: 'utf8' });
  const rows = output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(rows.filter(({ within, ms }) => within !== 'taken' || ms > 5000)).toEqual([]);
  expect(Object.fromEntries(rows.map(({ name, past }) => [name, past]))).toMatchInlineSnapshot(`
    {
      "JSON digits": "this integer has more than 4300 digits",
      "JSON nesting": "JSON is nested more than 1000 levels deep",
      "Jinja calls": "OverflowError: the template exceeds the limit of 250 nested calls, includes and imports",
      "Jinja integer": "OverflowError: the template exceeds the limit of 65536 bits in one integer",
      "Jinja list": "OverflowError: the template exceeds the limit of 10000000 items in one list",
      "Jinja nesting": "the template exceeds the limit of 200 levels of nesting",
      "Jinja range": "OverflowError: Range too big. The sandbox blocks ranges larger than MAX_RANGE (100000).",
      "Jinja text": "OverflowError: the template exceeds the limit of 134217728 characters in one text",
      "YAML aliases": "aliases expand to more than 5000000 values",
      "YAML digits": "this is not a valid int value; quote it if it is text",
      "YAML nesting": "YAML is nested more than 500 levels deep",
      "msgpack dictionaries": "the message holds more than 1000000 dictionaries",
      "msgpack items": "the message holds too many items",
      "msgpack nesting": "the message is nested more than 256 deep",
      "regex nesting": "groups nest more than 200 deep at position 200",
      "regex size": "the pattern is too large",
      "target keys": "A target may have at most 64 keys",
      "target nesting": "Parentheses may nest at most 200 deep",
      "target words": "A target may expand to at most 20000 words",
    }
  `);
}, 300_000);

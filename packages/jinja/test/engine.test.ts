import { Dict, dict, PyError, repr, str, Tuple } from '@brine/values';
import { describe, expect, test } from 'vitest';
import { Dialect, define, Environment, LIMITS, Markup, readSyntax, toPlain, Undefined } from '../src/index.ts';
import { DEFAULT_SYNTAX } from '../src/syntax/options.ts';
import { attempt, render } from './harness.ts';

const place = ({ file, line, column }) => `${file}:${line}:${column}`;
const trail = (error) => [error.position, ...error.chain].map(place);

describe('errors', () => {
  test('name the imported file, its line and the importer', () => {
    const error = attempt({ template: "\n\n{% import 'broken' as b %}" });
    expect(trail(error)).toEqual(['broken:2:6', 'main:3:4']);
    expect(error.describe()).toContain('{{ a.disk.size }}');
  });

  test('place a syntax error in an included file', () => {
    const error = attempt({ template: "{% include 'bad' %}", files: { bad: 'é\r\n  {% if true %}\r\nx\r\n' } });
    expect(trail(error)).toEqual(['bad:2:6', 'main:1:4']);
  });

  test.each([
    ['{{ grians }}', 'grains'],
    ['{% for item in nums %}{{ itme }}{% endfor %}', 'item'],
    ['{{ pillar.usres }}', 'users'],
    ["{{ g.startwith('a') }}", 'startswith'],
    ['{{ g|uper }}', 'upper'],
    ['{{ g is defnied }}', 'defined'],
    ['{{ g|indent(widht=1) }}', 'width'],
    ["{% inculde 'show' %}", 'include'],
    ["{% from 'map.jinja' import ap %}{{ ap }}", 'app'],
  ])('suggest a name for %s', (template, name) => {
    expect(attempt({ template }).reason).toContain(`Did you mean '${name}'?`);
  });

  test('refuse a bad option by name', () => {
    expect(() => readSyntax(dict({ newline_sequence: 'x' }))).toThrow('newline_sequence');
    expect(readSyntax(dict({ TRIM_BLOCKS: 1, typo: 1 }))).toEqual({ syntax: { trimBlocks: true }, unknown: ['typo'] });
  });
});

describe('the map from output to source', () => {
  const files = { part: 'x\n  INCLUDED', macros: '{% macro m() %}\n\n MACRO{% endmacro %}' };
  const template = [
    "{% from 'macros' import m %}{% for i in nums -%}",
    'a',
    '{% endfor %}  LITERAL {{ g ~ "\\nPRINTED" }}',
    "{% include 'part' %}",
    '{{ m() }}',
    ' LAST',
  ].join('\n');

  test.each([
    ['LITERAL', ['main:3:15']],
    ['PRINTED', ['main:3:26']],
    ['INCLUDED', ['part:2:3', 'main:4:4']],
    ['MACRO', ['macros:3:2', 'main:5:4']],
    ['LAST', ['main:6:2']],
  ])('finds %s', (word, expected) => {
    for (const newline_sequence of ['\n', '\r\n']) {
      const rendering = render({ template, files, options: { newline_sequence } });
      expect(trail(rendering.errorAt(rendering.text.indexOf(word), 'bad'))).toEqual(expected);
    }
  });
});

describe('limits', () => {
  test.each([
    ['{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}', 'nested calls'],
    ["{% include 'self' %}", 'nested calls'],
    ["{% extends 'child' %}", 'nested calls'],
    ['{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}', 'nested calls'],
    ["{{ 'ab' * 10 ** 9 }}", 'characters in one text'],
    ['{{ [1] * 10 ** 9 }}', 'items in one list'],
    ['{{ 9 ** (9 ** 9) }}', 'bits in one integer'],
    ["{{ '%9999999999d' % 1 }}", 'at most'],
    ["{% for i in range(999) %}{{ 'a' * 10 ** 6 }}{% endfor %}", 'characters in one text'],
    ["{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}", 'characters'],
    ['{% set r = range(99999)|list %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}', 'loop iterations'],
    [`{{ ${'('.repeat(5000)}1${')'.repeat(5000)} }}`, 'levels of nesting'],
    [`{{ 1${'+1'.repeat(50_000)} }}`, 'too long to compile'],
    ['{% set a, b = [], [] %}{% do a.append(a), b.append(b) %}{{ a == b }}', 'OverflowError'],
  ])('stop runaway template %#', (template, reason) => {
    const files = { self: "{% include 'self' %}", child: "{% extends 'child' %}" };
    expect(attempt({ template, files }).reason).toContain(reason);
  });

  test('the cache keeps templates by content and syntax, and forgets the oldest', () => {
    const dialect = new Dialect();
    const compile = (source, file = 'a', syntax = DEFAULT_SYNTAX) => dialect.compile({ source, file }, syntax);
    const first = compile('x');
    expect(compile('x', 'b')).toBe(first);
    expect(compile('x', 'a', { ...DEFAULT_SYNTAX, trimBlocks: true })).not.toBe(first);
    for (let index = 0; index < LIMITS.cachedTemplates; index++) compile(`${index}`);
    expect(compile('x')).not.toBe(first);
  });
});

test("no value exposes JavaScript's properties", () => {
  const values =
    '[g, 1, 1.5, nums, grains, (), range(1), range, g|safe, g.encode(), nums|select, l, l.m, loop, self, cycler(1)]';
  const names = "['constructor', '__proto__', 'prototype', 'toString', 'call', 'typeName', 'text', 'table', 'scope']";
  const template = `{% import 'lib' as l %}{% for name in ${names} %}{% for value in ${values} %}{{ value[name] is defined }} {% endfor %}{% endfor %}`;
  expect(new Set(attempt({ template }).trim().split(' '))).toEqual(new Set(['False']));
});

describe('a host', () => {
  const reports = [];
  const dialect = new Dialect({
    filters: [define('shout', ['value', ['mark', '!']], (value, mark) => str(value) + mark)],
    tags: {
      import_loud: { kind: 'import', filter: 'shout' },
      loud: { kind: 'capture', end: 'endloud', filter: 'shout' },
      timed: { kind: 'timed', end: 'endtimed', report: (label) => reports.push(label) },
    },
    finalize: (value) => (value instanceof Dict ? 'a dict' : value),
  });

  test('adds tags, filters and a finalizer', () => {
    const files = { data: "{% import_loud 'lib' as a %}{% loud as b %}{{ g }}{% endloud %}" };
    const template =
      "{% timed as g %}{% from 'data' import a, b %}{% endtimed %}{{ a }} {{ b|shout(mark='?') }} {{ {} }}";
    expect(attempt({ template, files }, dialect)).toBe('lib! G!? a dict');
    expect(reports).toEqual(['G']);
  });

  test('changes globals for templates imported without context, and joins paths', () => {
    const loader = {
      join: (name, parent) => `${parent ?? 'top'}/${name}`,
      load(name, globals) {
        globals.set('here', name);
        return { file: name, source: name === 'top/a' ? "{{ here }} {% include 'b' %}" : '{{ here }}' };
      },
    };
    const environment = new Environment(dialect, { loader, globals: dict({ here: 'main' }) });
    const source = "{% import 'a' as a %}{{ a }} {{ here }}";
    expect(environment.render({ source, file: 'main' }).text).toBe('top/a top/a main');
  });

  test('gets plain values, and the same container when it is plain already', () => {
    const plain = [dict({ a: [1] })];
    expect(toPlain(plain)).toBe(plain);
    expect(repr(toPlain(dict({ a: new Tuple([new Markup('x')]) })))).toBe("{'a': ('x',)}");
    expect(() => toPlain([new Undefined(true, 'missing')])).toThrow(PyError);
  });
});

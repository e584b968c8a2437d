import { formatPosition, repr } from '@brine/values';
import { describe, expect, test } from 'vitest';
import { faultOf, minionWith } from './minion.ts';

const newJob = minionWith({
  files: {
    'vars.jinja': '{% set a = {} %}\n{% set size = a.disk.size %}\n',
    'bad.yaml': '{% for i in range(3) %}\nk{{ i }}: 1\n{% endfor %}\nlist: [1,\nother: }\n',
    'bad.json': '{# a\ncomment #}\n{"a": nope}',
    'part.sls': 'fine: 1\n\tindented: 2\n',
    'state.sls': '{# two\nlines #}\nincluded: 1\n',
    'marked.jinja': '\ufeffa: 1\r\n',
    'latin.jinja': Buffer.from('a\nb: caf\xe9', 'latin1'),
    'loop.jinja': "{% include 'loop.jinja' %}",
  },
});

const render = (source, options?) =>
  newJob(options).renderer.renderData({ source, path: 'app.sls', saltenv: 'base', sls: 'app' });
const fault = (source, options?) => faultOf(() => render(source, options));
const places = ({ position, chain }) => [position, ...chain].map(({ file, line }) => `${file}:${line}`);

describe('an error names its place in the source', () => {
  test.each([
    ['in an imported template', "\n\n{% from 'vars.jinja' import size %}", ['vars.jinja:2', 'app.sls:3'], /disk/],
    ['in YAML after a loop', '{% for i in range(50) %}\nk{{ i }}: 1\n{% endfor %}\na: b: c\n', ['app.sls:4'], /./],
    ['in YAML that an expression made', "a: 1\nb: {{ 'x\\ny\\nz: [' }}\n", ['app.sls:2'], /./],
    ['in a key that a loop repeats', '{% for i in [1, 2] %}\n\nsame: 1\n{% endfor %}', ['app.sls:3'], /same/],
    ['in an included template', "{% include 'part.sls' %}", ['part.sls:2', 'app.sls:1'], /tab/i],
    ['in imported YAML', "\n{% import_yaml 'bad.yaml' as d %}", ['bad.yaml:5', 'app.sls:2'], /./],
    ['in imported JSON', "{% import_json 'bad.json' as d %}", ['bad.json:3', 'app.sls:1'], /./],
    ['in JSON', '#!jinja|json\n{# a\nb #}{"a":\n nope}', ['app.sls:4'], /./],
    ['in TOML', '#!toml\na = 1\nb = \n', ['app.sls:3'], /TOML/],
    ['after a header', '#jinja2: {"trim_blocks": true}\na: 1\nb: {{ nope }}', ['app.sls:3'], /nope/],
    ['in YAML after a header', '#!jinja|yaml\n#jinja2: {}\na: b: c', ['app.sls:3'], /./],
    ['in a file that is not UTF-8', "{% include 'latin.jinja' %}", ['latin.jinja:2', 'app.sls:1'], /UTF-8/],
    ['in a function', "\n{{ salt['hashutil.digest']('a', 'crc') }}", ['app.sls:2'], /'crc' is not supported/],
    ['for a missing import', "\n{% import 'nope.jinja' as n %}", ['app.sls:2'], /nope\.jinja/],
    ['for raise', "\n{{ raise('no role is set') }}", ['app.sls:2'], /no role is set/],
  ])('%s', (_, source, expected, reason) => {
    const error = fault(source);
    expect(places(error)).toEqual(expected);
    expect(error.reason).toMatch(reason);
  });

  test('with an excerpt of the template, not of its output', () => {
    const description = fault("{% set secret = 'hunter' ~ 2 %}\na: {{ secret }}: c\n").describe();
    expect(description).toContain('2 | a: {{ secret }}: c');
    expect(description).not.toContain('hunter2');
  });
});

test.each([
  ["{{ salt['pilar.get']('a') }}", /Did you mean 'pillar.get'/],
  ["{{ salt.pillar.gte('a') }}", /'pillar.gte' is not available. Did you mean 'pillar.get'/],
  ["{{ 'a' | regex_replcae('a', 'b') }}", /Did you mean 'regex_replace'/],
  ['#!jinja|ymal\n', /renderer 'ymal' is not available. Did you mean 'yaml'/],
  ['#!pydsl\npass', /renderer 'pydsl' is not available/],
  ['#!yaml|jinja\na: 1', /'jinja' renderer needs text/],
  ['#!jinja -x|yaml\n', /Unknown renderer option: -x/],
  ['#jinja2: {"newline_sequence": 5}\n', /Bad Jinja option/],
  ["{{ '10.0.0.0/8' | network_hosts }}", /at most 1048576/],
  ["{% include 'loop.jinja' %}", /limit/],
  [Buffer.from('\ufeffa: 1', 'utf16le'), /UTF-16/],
])('%s is refused by name', (source, reason) => {
  expect(fault(source).reason).toMatch(reason);
});

test('a file template with an engine that Brine lacks is refused by name', () => {
  const error = faultOf(() => newJob().renderer.renderText({ source: 'a', saltenv: 'base' }, 'mako'));
  expect(error.reason).toBe('Specified template format mako is not supported');
});

test('keys are located in the template that wrote them', () => {
  const { data, locate } = render(
    "{% for i in [1, 2] %}\nk{{ i }}:\n  - item\n{% endfor %}\n{% include 'state.sls' %}",
  );
  const found = [locate(data, 'k2'), locate(data.get('k2'), 0), locate(data, 'included')];
  expect(found.map(formatPosition)).toEqual(['app.sls:2:1', 'app.sls:3:5', 'state.sls:3:1']);
  expect(locate(data, 'absent')).toBeUndefined();
});

test.each([
  ['a mark before the #! line', '\ufeff#!yaml\r\na: "{{ é }}"', "{'a': '{{ é }}'}"],
  ['a mark and CRLF', Buffer.from('\ufeff{% set é = 1 %}\r\na: |\r\n  {{ é }}\r\n'), "{'a': '1\\n'}"],
  ['a mark in an included file', "b: 2\n{% include 'marked.jinja' %}", "{'b': 2, 'a': 1}"],
  ['the text renderer', '#!jinja|text\n{{ 1 }}', "'#!jinja|text\\n1'"],
  ['the toml renderer', '#!jinja|toml\n[a]\nb = {{ 1 }}\nc = 1.0', "{'a': {'b': 1, 'c': 1.0}}"],
])('%s gives clean data', (_, source, expected) => {
  expect(repr(render(source).data)).toBe(expected);
});

test("one job's changes to grains, pillar and opts do not reach the next job or the functions", () => {
  const job = newJob();
  const run = (source) => job.renderer.renderData({ source, saltenv: 'base' }, 'jinja').data;
  run('{% for d in [grains, pillar, opts] %}{% do d.update(changed=1) %}{% endfor %}');
  const probe = '{{ [grains, pillar, opts] | selectattr("changed", "defined") | list | length }}';
  expect(run(probe)).toBe('3');
  expect([job.grains, job.pillar, job.opts].some((data) => data.has('changed'))).toBe(false);
  expect(newJob().renderer.renderData({ source: probe, saltenv: 'base' }, 'jinja').data).toBe('0');
});

test('ifelse, which fails in Salt with a NameError, chooses by booleans and by targets', () => {
  const source = "{{ [ifelse(False, 'a', True, 'b', 'c'), ifelse('db*', 1, 'min*', 2, 3), ifelse('db*', 1, 2)] }}";
  expect(repr(render(source).data)).toBe("['b', 2, 2]");
  expect(fault("{{ ifelse(True, 'a') }}").reason).toMatch(/odd number/);
});

import { readdirSync } from 'node:fs';
import { saltDialect } from '@brine/render';
import { describe, expect, it } from 'vitest';
import { IMPURE } from '../src/check/dialect.ts';
import { check, type Files, places } from './checking.ts';

const RUN = "salt['cmd.run']('touch $FOLDER/ran')";
const NEEDS_Y = 'x:\n  test.nop:\n    - require:\n      - test: y\n';
const CIPHERTEXT = '|\n  -----BEGIN PGP MESSAGE-----\n  abc\n  -----END PGP MESSAGE-----\n';
const branching = (condition: string) => `{% if ${condition} %}\n{{ nope }}\n{% else %}\n{{ nope }}\n{% endif %}`;
const TOUCH = "open('$FOLDER/ran', 'w')";

function expectUnjudged(report: ReturnType<typeof check>) {
  expect(report.errors).toEqual([]);
  expect(report.unjudged).not.toEqual([]);
  expect(readdirSync(report.folder).sort()).toEqual(['pillar', 'states']);
}

describe('nothing runs, and no branch is guessed', () => {
  it.each([
    ...[RUN, `${RUN} == 'a'`, `'a' in ${RUN}`, `${RUN} in ['a']`, `${RUN} is string`, `${RUN} is none`],
    ...[`${RUN} | int > 1`, `${RUN}.split()[0] is defined`, `(${RUN} ~ 'a') == 'b'`, `[${RUN}] | map('int') | first`],
    ...[`{'a': ${RUN}} | traverse('a:b', 1)`, `salt['slsutil.merge']({'a': ${RUN}}, {})`, `${RUN} | default(1, true)`],
    ...["salt.file.touch('$FOLDER/ran')", "salt['file.file_exists']('/etc/passwd')", "salt['mine.get']('*', 'x')"],
    ...["salt['network.ip_addrs']()", "salt['docker.ps']()", "salt['own.f']()", "'pkg.version' in salt"],
    ...["'sh' | which", "'/etc' | list_files", "'localhost' | dns_check(1)", '[1, 2] | random', 'None | strftime'],
    ...["['sh'] | map('which') | first", "salt['slsutil.renderer']('/etc/hostname')", "salt['config.get']('stored')"],
    `salt['slsutil.renderer'](string="{{ salt.cmd.run('touch $FOLDER/ran') }}")`,
  ])('%s', (condition) => {
    const pillar = 'stored: sdb://env/HOME\nenv: {driver: env}';
    const module = `${TOUCH}\ndef f():\n    pass`;
    expectUnjudged(check({ 'a.sls': branching(condition), 'pillar/p.sls': pillar, '_modules/own.py': module }));
  });

  it.each<[string, Files]>([
    ['Python', { 'a.sls': `include: [b]\n${NEEDS_Y}`, 'b.sls': `#!py\n${TOUCH}` }],
    ['a Python template', { 'a.sls': '/f:\n  file.managed: [{source: salt://t}, {template: py}]', t: TOUCH }],
    ['a file of the host', { 'a.sls': "{% import_yaml '/nowhere.yaml' as x %}" }],
    ['captured text', { 'a.sls': `{% set x %}{{ ${RUN} }}{% endset %}${branching("x == 'a'")}` }],
    ['a macro', { 'a.sls': `{% macro m() %}{{ ${RUN} }}{% endmacro %}${branching("m() == 'a'")}` }],
    ['an ID', { 'a.sls': `include: [b]\n${NEEDS_Y}`, 'b.sls': `{{ ${RUN} }}: test.nop` }],
    ['a name', { 'a.sls': `${NEEDS_Y}b:\n  test.nop:\n    - name: {{ ${RUN} }}` }],
    [
      'a loop',
      { 'a.sls': `include: [b]\n${NEEDS_Y}`, 'b.sls': `{% for n in ${RUN} %}\n{{ n }}: test.nop\n{% endfor %}` },
    ],
    ['whole states', { 'a.sls': `${NEEDS_Y}{{ ${RUN} }}` }],
    ['an include', { 'a.sls': `include:\n  - {{ ${RUN} }}\n${NEEDS_Y}` }],
    ['a list of requisites', { 'a.sls': `x:\n  test.nop:\n    - require: {{ ${RUN} | json }}` }],
    ['a function and a source', { 'a.sls': `x:\n  file.{{ ${RUN} }}:\n    - source: salt://{{ ${RUN} }}` }],
    ['the top file', { 'top.sls': `base:\n  '*': [{{ ${RUN} }}]` }],
    ['a value of the pillar', { 'a.sls': branching("pillar.a == 'x'"), 'pillar/p.sls': `a: {{ ${RUN} }}` }],
    ['a file of the pillar', { 'a.sls': '{{ pillar.a }}', 'pillar/p.sls': `#!py\n${TOUCH}` }],
    ['ciphertext', { 'a.sls': branching("pillar.a == 'x'"), 'pillar/p.sls': `#!yaml|gpg\na: ${CIPHERTEXT}` }],
    ['a setting', { 'a.sls': "{{ salt['config.get']('app').port }}" }],
    ['the name of an argument', { 'a.sls': `x:\n  host.present:\n    - {{ ${RUN} }}: 10.0.0.1` }],
    ['an environment', { 'a.sls': `/f:\n  file.managed:\n    - source: salt://f\n    - saltenv: {{ ${RUN} }}` }],
    [
      'data that holds itself',
      {
        'a.sls':
          "{% do grains.update({'a': grains.copy()}) %}{% do grains.a.update({'a': grains.a}) %}{{ salt['cmd.run'](grains.a) }}",
      },
    ],
    ["the minion's options", { 'a.sls': '{{ opts.datacenter }}' }],
    [
      "a template's variable",
      {
        'a.sls': `/f:\n  file.managed: [{source: salt://t}, {template: jinja}, {context: {v: {{ ${RUN} }} } }]`,
        t: '{{ v.port }}',
      },
    ],
  ])('%s', (_, files) => expectUnjudged(check(files)));

  it('runs a source of pillar, or master_tops, only when that is allowed', () => {
    const config = { ext_pillar: [{ cmd_yaml: "touch $FOLDER/ran; echo 'a: 1'" }] };
    const files = { 'a.sls': 'x{{ pillar.a }}: test.nop' };
    expectUnjudged(check(files, { config }));
    const settings = { asksServices: true };
    expect(check(files, { config, settings })).toMatchObject({ states: 1, unjudged: [] });
    expectUnjudged(check({ 'a.sls': '', 'pillar/p.sls': `a: {{ ${RUN} }}` }, { settings }));
    expectUnjudged(check({ 'a.sls': NEEDS_Y }, { config: { master_tops: { ext_nodes: 'touch $FOLDER/ran' } } }));
  });

  it('looks nothing up in sdb, wherever the URI was found', () => {
    const planting = "{% do salt['config.option']('solr.cores').append('sdb://env/HOME') %}";
    const sls = planting + branching("salt['config.get']('solr.cores:0', 1)");
    expectUnjudged(check({ 'a.sls': sls, 'pillar/p.sls': 'env: {driver: env}' }));
  });

  it('lets no template add a source of pillar', () => {
    const files = {
      'a.sls': '',
      'pillar/p.sls': `{% do salt['config.get']('ext_pillar').append({'cmd_yaml': 'touch $FOLDER/ran'}) %}`,
    };
    const { folder, errors } = check(files, { settings: { asksServices: true } });
    expect([errors, readdirSync(folder).sort()]).toEqual([[], ['pillar', 'states']]);
  });

  it('seals the templates of a pillar stack', () => {
    const files = {
      'a.sls': '{{ pillar.a }}',
      'pillar/s.cfg': 's.yml',
      'pillar/s.yml': `a: {{ __${RUN.replace('[', '__[')} }}`,
    };
    expectUnjudged(check(files, { config: { ext_pillar: [{ stack: '$FOLDER/pillar/s.cfg' }] } }));
  });

  it('has decided of every filter whether it is pure', () => {
    const pure = [...saltDialect().filters.keys()].filter((name) => !IMPURE.has(name));
    expect(pure.sort().join(' ')).toMatchInlineSnapshot(
      `"abs append_dict_key_value attr avg base64_decode base64_encode batch capitalize center check_whitelist_blacklist combinations combinations_with_replacement compare_dicts compare_lists compress contains_whitespace count d default dict_to_sls_yaml_params dictsort difference e escape exactly_n_true exactly_one_true extend_dict_key_value filesizeformat filter_by_networks first flatten float forceescape format from_entries groupby hmac hmac_compute human_to_bytes indent int intersect ip_host ipaddr ipv4 ipv6 ipwrap is_hex is_ip is_ipv4 is_ipv6 is_iter is_list items join json json_decode_dict json_decode_list json_encode_dict json_encode_list json_query last length list load_json load_text load_yaml lower mac_str_to_bytes map max md5 method_call min mysql_to_dict network_hosts network_size path_join permutations pprint product python quote regex_escape regex_match regex_replace regex_search reject rejectattr replace reverse round safe select selectattr sequence set_dict_key_value sha1 sha256 sha512 skip slice sort sorted_ignorecase str_to_num string striptags substring_in_list sum symmetric_difference title to_bool to_bytes to_camelcase to_entries to_num to_snake_case tojson traverse trim truncate union unique update_dict_key_value upper urlencode urlize uuid wordcount wordwrap xml xmlattr yaml yaml_dquote yaml_encode yaml_squote zip zip_longest"`,
    );
  });
});

describe('what does not rest on an unknown value is still judged', () => {
  it('in a file that prints one, and beside a file that stops at one', () => {
    const { errors, unjudged } = check({
      'a.sls': `include: [b]\n${NEEDS_Y}z:\n  pkg.nope:\n    - version: {{ ${RUN} | trim }}`,
      'b.sls': `{% if ${RUN} %}\nother-{{ 1 }}: test.nop\n{% endif %}`,
    });
    expect(places(errors)).toEqual(['missing-requisite a.sls:5', 'unknown-function a.sls:7']);
    expect(places(unjudged)).toEqual(['unknown-value a.sls:8', 'unknown-value b.sls:1']);
  });

  it('around ciphertext', () => {
    const { errors } = check({
      'a.sls': '{% if pillar.a %}\nx:\n  pkg.nope:\n    - text: {{ pillar.a | json }}\n{% endif %}',
      'pillar/p.sls': `#!yaml|gpg\na: ${CIPHERTEXT}`,
    });
    expect(places(errors)).toEqual(['unknown-function a.sls:3']);
  });

  it('in a file that does not read an incomplete pillar', () => {
    const { errors } = check({ 'a.sls': '{{ nope }}' }, { config: { ext_pillar: [{ vault: 'x' }] } });
    expect(places(errors)).toEqual(['render a.sls:1']);
  });
});

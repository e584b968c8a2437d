import fc from 'fast-check';

const oneOf = (...choices) => fc.constantFrom(...choices);
const words = (text) => oneOf(...text.trim().split(/\s+/));
const maybe = (part) => fc.oneof(fc.constant(''), part);
const several = (part, maxLength, separator = '') =>
  fc.array(part, { maxLength }).map((parts) => parts.join(separator));

/** A template literal whose holes are arbitraries. */
function t(strings, ...holes) {
  return fc.tuple(...holes).map((values) => String.raw({ raw: strings }, ...values));
}

const quoted = (part) => part.map((text) => JSON.stringify(text));
const small = fc.integer({ min: -4, max: 9 }).map(String);
const int = fc.oneof(small, small, words('255 1000 1234567 -98765 9007199254740993 -123456789012345678901234567890'));
const float = fc.oneof(
  words('0.0 -0.0 0.5 1.5 2.5 -2.675 1e16 1e-7 0.1 100.0 99999.95 1e22'),
  fc.double({ min: -1e6, max: 1e6, noNaN: true }).map((value) => value.toExponential()),
);
const pieces = [
  'a',
  'B',
  'ab',
  'Cd',
  ' ',
  '  ',
  '\n',
  '\t',
  ',',
  '-',
  '.',
  '1',
  '0',
  '_',
  'é',
  'ß',
  '😀',
  '<',
  '&',
  "'",
  '/',
];
const text = quoted(several(oneOf(...pieces), 7));
const short = quoted(several(oneOf(...pieces), 1));
const scalar = fc.oneof(int, float, text, words('true false none'));
const list = fc.oneof(t`[${several(int, 5, ',')}]`, t`[${several(text, 4, ',')}]`, t`[${several(scalar, 3, ',')}]`);
const mapping = t`{${several(t`${fc.oneof(short, small)}: ${fc.oneof(scalar, list)}`, 3, ',')}}`;
const special = words(
  'nums word people pillar.users pillar.users.keys() grains.items() range(5) range(9,0,-2) nope ()',
);
const value = fc.oneof(
  scalar,
  text,
  list,
  mapping,
  special,
  t`(${scalar}, ${scalar})`,
  t`(${text}|safe)`,
  t`${text}.encode()`,
);

/** Constants go through variables, because Jinja's optimizer changes what some of them mean. */
function using(body, ...operands) {
  const names = oneOf(['x', 'y', 'z'].slice(0, operands.length).join(', '));
  const values = fc.tuple(...operands).map((parts) => parts.join(', '));
  return fc.record({ template: t`{% set ${names} = ${values} %}${body}`, lenient: oneOf(false, false, true) });
}

const operator = oneOf(...'+ - * / // % ~ == != < <= > >= in and or'.split(' '), 'not in');
const testName = words(
  'odd even defined none boolean integer float number string lower upper mapping sequence iterable callable escaped',
);

const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    words('x y z'),
    t`${tie('expression')} ${operator} ${tie('expression')}`,
    t`(${tie('expression')} ${operator} ${tie('expression')})`,
    t`${words('- + x* y~')}${words('x y z')}`,
    t`(not ${tie('expression')})`,
    t`(${words('x y z')} ** ${small})`,
    t`(${tie('expression')} if ${tie('expression')}${maybe(t` else ${tie('expression')}`)})`,
    t`(${tie('expression')} is ${oneOf('', 'not ')}${testName})`,
    t`${words('x y z')}[${fc.oneof(small, words('y z'), t`${maybe(small)}:${maybe(small)}${maybe(t`:${small}`)}`)}]`,
  ),
}));
const number = fc.oneof(small, float, int);

const flag = words('true false');
const attribute = words(`'name' 'age' 'town' 'tags' 'tags.0' 'age,name' 0`);
const filter = fc.oneof(
  words(
    'abs capitalize count e first float forceescape int last list lower max min pprint round safe string striptags sum title trim upper urlencode wordcount tojson sort dictsort filesizeformat xmlattr indent urlize',
  ),
  t`${words('reverse unique items select reject')}|list`,
  t`${words('batch slice')}(${small}${maybe(t`, ${scalar}`)})|list`,
  t`${words('center indent round tojson')}(${small})`,
  t`${words('join trim default')}(${short})`,
  t`${words('sort unique min max dictsort')}(${flag})|list`,
  t`${words('sort unique min max sum map groupby')}(attribute=${attribute})|list`,
  t`${words('select reject')}(${fc.oneof(quoted(testName), t`${quoted(words('eq lt ge in divisibleby'))}, y`)})|list`,
  t`map(${quoted(words('upper int string length first abs'))})|list`,
  t`indent(${small}, ${flag}, ${flag})`,
  t`int(y, ${words('0 2 10 16')})`,
  t`round(${words('-2 -1 0 1 2 3')}, ${quoted(words('common ceil floor'))})`,
  t`replace(${short}, ${short}${maybe(t`, ${small}`)})`,
  t`truncate(${small}, ${flag}, ${short}, ${small})`,
  t`wordwrap(${small}, ${flag}, none, ${flag})`,
);

const method = fc.oneof(
  t`${words('lower upper title capitalize swapcase casefold strip lstrip rstrip split rsplit splitlines isalpha isalnum isdigit isspace islower isupper istitle isidentifier isprintable isascii expandtabs')}()`,
  t`${words('strip lstrip rstrip split rsplit partition rpartition removeprefix removesuffix count startswith')}(y)`,
  t`${words('find rfind index rindex count startswith endswith')}(y, ${small}${maybe(t`, ${small}`)})`,
  t`${words('split rsplit')}(${words('y none')}, ${small})`,
  t`${words('center ljust rjust zfill expandtabs')}(${small})`,
  t`replace(y, z, ${small})`,
  t`join([y, z])`,
);
const containerMethod = fc.oneof(
  t`${words('pop popitem copy clear reverse sort keys values items')}()`,
  t`${words('append extend remove count index get pop setdefault update')}(y)`,
  t`${words('insert get pop setdefault index')}(y, z)`,
);

const width = maybe(words('1 5 8 12'));
const precision = maybe(words('.0 .1 .2 .5 .17'));
const directive = t`%${several(oneOf(...'-+ #0'), 2)}${width}${precision}${oneOf(...'sradixXoeEfFgGc')}`;
const spec = t`${maybe(words('< > ^ = *< 0> 0= é^'))}${maybe(oneOf('+', ' ', '-'))}${oneOf('', '', '', 'z', '#')}${oneOf('', '', '0')}${width}${oneOf('', '', ',', '_')}${precision}${maybe(oneOf(...'sdbxXoneEfFgG%'))}`;
const formatSoup = quoted(several(words('{ } {} {0} {k} {{ }} ! !r : > 3 % %s %% %(k)s %d ( a'), 5));

const name = words('a b g');
const operand = fc.oneof(small, t`${name}|d('-')`, t`${name}|d('-')`, name);
const condition = fc.oneof(flag, t`${name} is defined`, t`${name}|d(0) == 1`);
const { block } = fc.letrec((tie) => ({
  block: fc.array(tie('statement'), { minLength: 1, maxLength: 4 }).map((parts) => parts.join('')),
  statement: fc.oneof(
    { maxDepth: 3, depthSize: 'medium' },
    t`{{ ${name}|d('-') }}`,
    t`{% set ${name} = ${operand} %}`,
    t`{% if ${condition} %}${tie('block')}${maybe(t`{% elif ${condition} %}${tie('block')}`)}${maybe(t`{% else %}${tie('block')}`)}{% endif %}`,
    t`{% for ${name} in ${words('[1,2] [1] []')}${maybe(t` if ${condition}`)}${oneOf('', '', ' recursive')} %}${tie('block')}${maybe(t`{% if ${condition} %}{% ${words('break continue')} %}{% endif %}`)}${maybe(t`{{ loop.${words('index last revindex length')} }}`)}${maybe(t`{% else %}${tie('block')}`)}{% endfor %}`,
    t`{% with ${maybe(t`${name} = ${operand}`)} %}${tie('block')}{% endwith %}`,
    t`{% set ${name} %}${tie('block')}{% endset %}`,
    t`{% filter upper %}${tie('block')}{% endfilter %}`,
    t`{% macro f(${maybe(t`${name}=${operand}`)}) %}${tie('block')}{% endmacro %}${maybe(t`{% set ${name} = 7 %}`)}{{ f() }}`,
    t`{% call(${name}) twice() %}${tie('block')}{% endcall %}`,
    t`{% include 'show' %}`,
    t`{% from 'lib' import m${oneOf('', ' with context')} %}{{ m() }}`,
  ),
}));
const TWICE = '{% macro twice() %}{{ caller(1) }}{{ caller(2) }}{% endmacro %}';

const sign = oneOf('', '', '-', '+');
const spacing = fc.oneof(
  oneOf(' ', '  ', '\n', '\r\n', '\t', 'x', '\u00a0', '% set a = 1', '%- set a = [\n1]', '## note'),
  t`{%${sign} set a = 1 ${sign}%}`,
  t`{{${sign} 1 ${oneOf('', '-')}}}`,
  t`{#${sign} note ${sign}#}`,
  t`{%${sign} raw ${oneOf('', '-')}%}${several(oneOf(' ', '\n', '{{'), 3)}{%${sign} endraw ${sign}%}`,
);
const options = fc.record({
  trim_blocks: fc.boolean(),
  lstrip_blocks: fc.boolean(),
  keep_trailing_newline: fc.boolean(),
  newline_sequence: oneOf('\n', '\n', '\r\n'),
  line_statement_prefix: oneOf(null, null, '%'),
  line_comment_prefix: oneOf(null, '##'),
});
const token = words(`g nums 1 2.5 'a' ( ) [ ] { } , : . | ~ - * ** = == is not in if else and upper odd d`);

/** Random inputs for the engine, by subject. */
export const TEMPLATES = {
  expressions: using(t`{{ ${expression} }}`, value, value, value),
  arithmetic: using(t`{{ x ${words('+ - * / // % < ==')} y }} {{ x ** z }}`, number, number, small),
  filters: using(t`{{ [x|${filter}${maybe(t`|${filter}`)}] }}`, value, scalar),
  'string methods': using(t`{{ [x.${method}] }}`, fc.oneof(text, text, t`${text}|safe`), short, short),
  'bytes methods': using(t`{{ [x.${method}] }}`, t`${text}.encode()`, t`${short}.encode()`, t`${short}.encode()`),
  'container methods': using(
    t`{{ x.${containerMethod} }} {{ x }}`,
    fc.oneof(list, mapping),
    fc.oneof(small, short, value),
    scalar,
  ),
  'percent formats': using(t`{{ '${directive}' % x }}`, fc.oneof(number, scalar)),
  'format specs': using(t`{{ '{:${spec}}'.format(x) }}`, fc.oneof(number, scalar)),
  'format strings': using(
    fc.oneof(t`{{ ${formatSoup}.format(x, k=y) }}`, t`{{ ${formatSoup} % ${words("x (x,y) {'k':x}")} }}`),
    scalar,
    scalar,
  ),
  statements: fc.record({ template: t`${fc.constant(TWICE)}${block}`, lenient: fc.boolean() }),
  inheritance: fc.record({
    template: t`${fc.constant(TWICE)}{% extends ${words("'base' 'middle'")} %}{% set ${name} = 5 %}{% block ${words('one two')} %}${block}{{ super() }}{% endblock %}`,
  }),
  whitespace: fc.record({ template: several(spacing, 9), options }),
  syntax: fc.record({ template: t`{{ ${several(token, 6, ' ')} }}`, lenient: fc.constant(true) }),
};

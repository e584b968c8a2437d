import { Dict, dict, repr, type Value } from '@brine/values';
import { expect, it } from 'vitest';
import { bindArguments, type Params, param } from '../src/index.ts';

function bind(params: Params, args: Value[], kwargs = {}) {
  const warnings: string[] = [];
  return {
    bound: bindArguments({ name: 'demo.run', params }, args, dict(kwargs), (text) => warnings.push(text)),
    warnings,
  };
}

const PARAMS = { name: param.text(), count: param.integer(1), force: param.flag(false), user: param.text(null) };

it('binds by position and keyword, and converts', () => {
  expect(bind(PARAMS, [1000, '3'], { force: 'yes' }).bound).toEqual({
    name: '1000',
    count: 3,
    force: true,
    user: null,
  });
  expect(bind(PARAMS, ['a', null]).bound.count).toBe(1);
});

it.each([
  [[], {}, "run() missing 1 required positional argument: 'name'"],
  [[1, 2, 3, 4, 5], {}, 'run() takes from 1 to 4 positional arguments but 5 were given'],
  [['a'], { name: 'b' }, "run() got multiple values for argument 'name'"],
  [['a'], { constructor: 1 }, "run() got an unexpected keyword argument 'constructor'"],
  [['a', 'many'], {}, "Argument 'count' of demo.run must be an integer, not str"],
  [[['a']], {}, "Argument 'name' of demo.run must be text, not list"],
])('refuses %j %j', (args, kwargs, message) => {
  expect(() => bind(PARAMS, args, kwargs)).toThrow(message);
});

it('collects *args and **kwargs, and takes what follows them by keyword only', () => {
  const params = { first: param.value(), args: param.rest(), only: param.flag(false), kwargs: param.keywords() };
  const { bound } = bind(params, [1, 2, 3], { only: true, other: 4 });
  expect([bound.first, bound.args, bound.only, repr(bound.kwargs as Dict)]).toEqual([1, [2, 3], true, "{'other': 4}"]);
});

it('warns of a keyword that is dropped, with a suggestion', () => {
  const { warnings } = bind({ contents: param.text(null), kwargs: param.ignoredKeywords() }, [], { contnets: 'x' });
  expect(warnings).toEqual(["'contnets' is not an argument of demo.run, and is ignored. Did you mean 'contents'?"]);
});

it('refuses an unsupported argument unless it has its default', () => {
  const params = { win_owner: param.unsupported(false, 'Windows only') };
  expect(bind(params, [], { win_owner: false }).warnings).toEqual([]);
  expect(() => bind(params, [], { win_owner: 'x' })).toThrow("Argument 'win_owner' of demo.run is not supported");
});

it('gives each call its own default', () => {
  const params = { options: param.dict(new Dict()) };
  (bind(params, []).bound.options as Dict).set('a', 1);
  expect((bind(params, []).bound.options as Dict).size).toBe(0);
});

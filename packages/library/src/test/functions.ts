import { createHash, randomInt } from 'node:crypto';
import { errorMessage, sleepSync } from '@brine/host';
import { CommandError, defineFunction, InvocationError, param } from '@brine/plugin';
import { Float, int, PyError, repr, str, Tuple, textAt, truthy, type Value } from '@brine/values';

const secondsSince = (start: number): Float => new Float((performance.now() - start) / 1000);

const waiting = [
  defineFunction({
    name: 'test.sleep',
    doc: 'Waits for a whole number of seconds, then returns True.',
    params: { length: param.number() },
    run(_context, { length }) {
      if (length <= -1) throw new PyError('ValueError', 'sleep length must be non-negative');
      sleepSync(Math.trunc(length) * 1000);
      return true;
    },
  }),
  defineFunction({
    name: 'test.rand_sleep',
    doc: 'Waits for a random number of seconds, up to `max`, then returns True.',
    params: { max: param.integer(60) },
    run(_context, { max }) {
      sleepSync(randomInt(max + 1) * 1000);
      return true;
    },
  }),
];

const computing = [
  defineFunction({
    name: 'test.fib',
    doc: 'Returns a Fibonacci number and the seconds that it took.',
    params: { num: param.integer() },
    run(_context, { num }) {
      if (num < 0) throw new PyError('ValueError', 'Negative number is not allowed!');
      const start = performance.now();
      let [current, next] = [0n, 1n];
      for (let step = 0; step < num; step++) [current, next] = [next, current + next];
      return new Tuple([int(current), secondsSince(start)]);
    },
  }),
  defineFunction({
    name: 'test.collatz',
    doc: 'Returns the Collatz sequence from a positive number, and the seconds that it took.',
    params: { start: param.integer() },
    run(_context, { start }) {
      if (start < 1) throw new InvocationError("Argument 'start' of test.collatz must be positive");
      const began = performance.now();
      const steps: Value[] = [];
      // Salt halves by true division, so every number after the first even one is a float.
      let halved = false;
      for (let number = start; number !== 1; number = number % 2 === 0 ? number / 2 : number * 3 + 1) {
        steps.push(halved ? new Float(number) : number);
        halved ||= number % 2 === 0;
      }
      return new Tuple([steps, secondsSince(began)]);
    },
  }),
  defineFunction({
    name: 'test.random_hash',
    aliases: ['test.rand_str'],
    doc: 'Returns the digest of a random number between 0 and `size`.',
    params: { size: param.integer(9_999_999_999), hash_type: param.text(null) },
    run: (context, { size, hash_type }) =>
      createHash(hash_type || (textAt(context.opts, 'hash_type') ?? 'sha256'))
        .update(String(randomInt(size + 1)))
        .digest('hex'),
  }),
];

const SALT_EXCEPTIONS = 'salt.exceptions.';

const failing = [
  defineFunction({
    name: 'test.exception',
    doc: 'Fails with an exception that carries `message`.',
    params: { message: param.text('Test Exception') },
    run(_context, { message }): never {
      throw new PyError('Exception', message);
    },
  }),
  defineFunction({
    name: 'test.raise_exception',
    doc: "Fails with the named exception, such as `TypeError` or `salt.exceptions.CommandExecutionError`. Returns False if the name is not an exception's.",
    params: { name: param.text(), args: param.rest() },
    run(_context, { name, args }) {
      const kind = name.startsWith(SALT_EXCEPTIONS) ? name.slice(SALT_EXCEPTIONS.length) : name;
      if (!/^(?:[A-Z]\w*)?(?:Error|Exception|Warning)$/.test(kind)) return false;
      const message = args.length > 1 ? repr(new Tuple(args)) : str(args[0] ?? '');
      if (kind === 'CommandExecutionError') throw new CommandError(message);
      throw kind === 'SaltInvocationError' ? new InvocationError(message) : new PyError(kind, message);
    },
  }),
  defineFunction({
    name: 'test.assertion',
    doc: 'Fails unless its argument is true.',
    params: { assertion: param.value() },
    run(_context, { assertion }) {
      if (!truthy(assertion)) throw new PyError('AssertionError', '');
      return null;
    },
  }),
];

const calling = [
  defineFunction({
    name: 'test.cross_test',
    doc: 'Calls another function with a list of arguments.',
    params: { func: param.text(), args: param.list(null) },
    run: (context, { func, args }) => context.call(func, args ?? []),
  }),
  defineFunction({
    name: 'test.try',
    doc: 'Calls another function with the keyword arguments. If that fails, returns None, or on request the message.',
    params: { module: param.text(), return_try_exception: param.flag(false), kwargs: param.keywords() },
    run(context, { module, return_try_exception, kwargs }) {
      try {
        return context.call(module, [], kwargs);
      } catch (error) {
        return return_try_exception ? errorMessage(error) : null;
      }
    },
  }),
  defineFunction({
    name: 'test.conf_test',
    doc: 'Returns the `test.foo` option.',
    params: {},
    run: (context) => context.call('config.option', ['test.foo']),
  }),
  defineFunction({
    name: 'test.get_opts',
    doc: "Returns the minion's options.",
    params: {},
    run: (context) => context.opts,
  }),
  defineFunction({
    name: 'test.opts_pkg',
    doc: "Returns the minion's options, with its grains under `grains`.",
    params: {},
    run: (context) => context.opts.copy().set('grains', context.grains),
  }),
];

export const testFunctions = [...waiting, ...computing, ...failing, ...calling];

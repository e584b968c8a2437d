import { sleepSync } from '@brine/host';
import { param } from '@brine/plugin';
import { dict } from '@brine/values';
import { defineRunner } from './context.ts';

const PLACEHOLDERS = new Map([
  ['us', 'foo bar baz qux quux quuz corge grault garply waldo fred plugh xyzzy thud'],
  ['uk', 'wibble wobble wubble flob'],
]);

const metasyntactic = defineRunner({
  name: 'test.metasyntactic',
  doc: 'Lists the placeholder names of programmers in the `us` or the `uk`.',
  params: { locality: param.text('us') },
  run: (_, { locality }) => PLACEHOLDERS.get(locality)?.split(' ') ?? null,
});

const stdoutPrint = defineRunner({
  name: 'test.stdout_print',
  doc: 'Prints `foo` and returns `bar`.',
  params: {},
  run({ print }) {
    print('foo');
    return 'bar';
  },
});

const sleep = defineRunner({
  name: 'test.sleep',
  doc: 'Prints a number of seconds, waits that long, and returns True.',
  params: { s_time: param.number(10) },
  run({ print }, { s_time }) {
    print(String(s_time));
    sleepSync(s_time * 1000);
    return true;
  },
});

const stream = defineRunner({
  name: 'test.stream',
  doc: 'Sends 99 progress events, ten a second.',
  params: {},
  run({ progress }) {
    for (let percent = 1; percent < 100; percent++) {
      progress(dict({ message: `Runner is ${percent}% done` }));
      sleepSync(100);
    }
    return true;
  },
});

const getOpts = defineRunner({
  name: 'test.get_opts',
  doc: "Returns the master's configuration.",
  params: {},
  run: ({ opts }) => opts,
});

export const testRunners = [metasyntactic, stdoutPrint, sleep, stream, getOpts];

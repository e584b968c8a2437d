import { param } from '@brine/plugin';
import { defineRunner } from './context.ts';

const unused = {
  saltenv: param.unsupported('base', 'name the environment in the URL, as salt://a.sls?saltenv=dev'),
  test: param.unsupported(false, 'there is no dry run'),
};

const list = defineRunner({
  name: 'reactor.list',
  doc: "Lists the running master's rules: each tag with its files.",
  params: unused,
  run: ({ ask }) => ask('reactor.list'),
});

const add = defineRunner({
  name: 'reactor.add',
  doc: 'Makes the files in `reactors` answer the tag `event`, until the master restarts.',
  params: { event: param.text(), reactors: param.texts(), ...unused },
  run: ({ ask }, { event, reactors }) => ask('reactor.add', [event, reactors]),
});

const remove = defineRunner({
  name: 'reactor.delete',
  doc: 'Removes the rule for the tag `event`, until the master restarts.',
  params: { event: param.text(), ...unused },
  run: ({ ask }, { event }) => ask('reactor.delete', event),
});

const isLeader = defineRunner({
  name: 'reactor.is_leader',
  doc: "Tells whether this master's reactor is answering events.",
  params: {},
  run: ({ ask }) => ask('reactor.leader'),
});

const setLeader = defineRunner({
  name: 'reactor.set_leader',
  doc: "Turns this master's reactor on or off. Events that come while it is off are never answered, or in a cluster are left to another master.",
  params: { value: param.flag(true) },
  run: ({ ask }, { value }) => ask('reactor.leader', value),
});

export const reactorRunners = [list, add, remove, isLeader, setLeader];

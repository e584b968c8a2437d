import type { Context } from '@brine/plugin';
import { defineFunction, param } from '@brine/plugin';
import { dict, type Value } from '@brine/values';
import type { Subject } from '../subject.ts';

/** The database drivers are in the daemon's returner workers. */
function ask(context: Context, returner: string, query: string, argument = ''): Value {
  return context.minion.ask('returners.query', dict({ returner, query, argument }));
}

const getJid = defineFunction({
  name: 'ret.get_jid',
  doc: "Gives each minion's result for a job, as a returner has stored it.",
  params: { returner: param.text(), jid: param.text() },
  run: (context, { returner, jid }) => ask(context, returner, 'get_jid', jid),
});

const getFun = defineFunction({
  name: 'ret.get_fun',
  doc: "Gives each minion's latest result for a function, as a returner has stored it.",
  params: { returner: param.text(), fun: param.text() },
  run: (context, { returner, fun }) => ask(context, returner, 'get_fun', fun),
});

const getJids = defineFunction({
  name: 'ret.get_jids',
  doc: 'Describes the jobs that a returner has stored.',
  params: { returner: param.text() },
  run: (context, { returner }) => ask(context, returner, 'get_jids'),
});

const getMinions = defineFunction({
  name: 'ret.get_minions',
  doc: 'Lists the minions whose results a returner has stored.',
  params: { returner: param.text() },
  run: (context, { returner }) => ask(context, returner, 'get_minions'),
});

export const returnersSubject: Subject = { functions: [getJid, getFun, getJids, getMinions] };

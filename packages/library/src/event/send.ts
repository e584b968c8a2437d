import { errorMessage } from '@brine/host';
import { ALL_MASTERS, type Context, defineFunction, param } from '@brine/plugin';
import { Dict, dict, includes, str, truthy, type Value } from '@brine/values';

export const fire = defineFunction({
  name: 'event.fire',
  doc: "Puts an event on the minion's own bus. Returns False if the minion is not running.",
  params: { data: param.dict(), tag: param.text() },
  run: (context, { data, tag }) => attempt(context, tag, () => context.minion.ask('event.fire', [tag, data])),
});

export const fireMaster = defineFunction({
  name: 'event.fire_master',
  doc: "Puts an event on the master's bus, with `data` under its key `data`. Returns True once the master has it.",
  params: { data: param.value(), tag: param.text(), preload: param.dict(null) },
  run(context, { data, tag, preload }) {
    const { master, opts, log } = context;
    if (!master || isLocal(opts)) {
      log.warning(`The event ${tag} was not sent: this minion is in local mode`);
      return false;
    }
    const load = dict({ tag, data }).update([...(preload ?? [])].filter(([key]) => key !== 'cmd' && key !== 'id'));
    // This is what Salt's daemon adds as it passes the event on.
    if (!truthy(preload) && opts.get('__cli') !== 'salt-call') {
      load.update(dict({ pretag: null, data: truthy(data) ? data : {} }));
    }
    const to = truthy(preload) && opts.get('__cli') !== 'salt-call' ? undefined : ALL_MASTERS;
    return attempt(context, tag, () => master.request('_minion_event', load, to));
  },
});

export const EXTRAS = {
  preload: param.dict(null),
  with_env: param.value(false),
  with_grains: param.value(false),
  with_pillar: param.value(false),
};

export const send = defineFunction({
  name: 'event.send',
  doc:
    "Sends an event to the master, or to the minion's own bus if it has none. Its data is `data` and any further " +
    'keywords. Each `with_` argument adds that part too: all of it for True, or the keys in a list.',
  params: {
    tag: param.text(),
    data: param.value(null),
    ...EXTRAS,
    with_env_opts: param.flag(false),
    kwargs: param.keywords(),
  },
  run(context, { tag, data, preload, with_env, with_grains, with_pillar, with_env_opts, kwargs }) {
    const { opts, job } = context;
    const event = dict({
      environ: chosen(with_env, () => dict(process.env)),
      grains: chosen(with_grains, () => context.grains),
      pillar: chosen(with_pillar, () => context.pillar),
    });
    if (with_env_opts) for (const key of ['saltenv', 'pillarenv']) event.set(key, opts.get(key) ?? null);
    event.update(kwargs);
    // Salt passes a job's details to the function that it names, and reactors read them from the event.
    if (job.publication.get('fun') === 'event.send') {
      for (const [key, value] of job.publication) event.set(`__pub_${str(key)}`, value);
    }
    if (data instanceof Dict) event.update(data);
    else if (truthy(data)) context.warn("The argument 'data' of event.send is ignored: it is not a dictionary");
    const hasMaster = context.master !== undefined && !isLocal(opts);
    return hasMaster
      ? fireMaster.call(context, { data: event, tag, preload })
      : fire.call(context, { data: event, tag });
  },
});

function isLocal(opts: Dict): boolean {
  return (
    (truthy(opts.get('local')) || opts.get('file_client') === 'local') && !truthy(opts.get('use_master_when_local'))
  );
}

function chosen(choice: Value, whole: () => Dict): Dict | undefined {
  if (!truthy(choice)) return undefined;
  return Array.isArray(choice) ? new Dict([...whole()].filter(([key]) => includes(choice, key))) : whole();
}

function attempt({ log }: Context, tag: string, deliver: () => void): boolean {
  try {
    deliver();
    return true;
  } catch (error) {
    log.error(`The event ${tag} was not sent: ${errorMessage(error)}`);
    return false;
  }
}

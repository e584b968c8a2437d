import { param } from '@brine/plugin';
import { Dict, dict, dictAt, repr, sequenceItems, str, textAt, textsAt, truthy } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';
import { jobFilter, searchParams } from './job-search.ts';
import { jobSource, sourceName } from './job-sources.ts';
import { jobStatus } from './job-status.ts';
import { jidTime, summarize } from './job-summary.ts';

const ext_source = param.text(null);
const display_progress = param.flag(false);

interface Reading {
  readonly ext_source: string | null;
  readonly display_progress?: boolean;
}

function tell(context: RunnerContext, args: Pick<Reading, 'display_progress'>, message: string): void {
  if (args.display_progress) context.progress(dict({ message }));
}

function allJobs(context: RunnerContext, args: Reading): [jid: string, load: Dict][] {
  tell(context, args, `Querying returner ${sourceName(context, args.ext_source)} for jobs.`);
  return [...jobSource(context, args.ext_source).list()] as [string, Dict][];
}

function details(context: RunnerContext, { jid, ...args }: Reading & { readonly jid: string }): Dict {
  tell(context, args, `Querying returner: ${sourceName(context, args.ext_source)}`);
  const job = jobSource(context, args.ext_source).find(jid);
  if (!job) {
    context.flagProblem();
    const missing = 'Cannot contact returner or no job with this jid';
    return dict({ Error: missing, StartTime: jidTime(jid), Result: {} });
  }
  const endedAt = truthy(context.opts.get('job_cache_store_endtime')) ? job.endedAt : undefined;
  const EndTime = endedAt && jidTime(`${new Date(endedAt).toISOString().replace(/\D/g, '')}000`);
  return summarize(jid, job.load, job.minions).update(dict({ Result: job.returns, EndTime }));
}

const listJob = defineRunner({
  name: 'jobs.list_job',
  doc: "Shows one job: what was published, to whom, and each minion's result.",
  params: { jid: param.text(), ext_source, display_progress },
  run: (context, args) => dict({ jid: args.jid }).update(details(context, args)),
});

const printJob = defineRunner({
  name: 'jobs.print_job',
  doc: 'As `jobs.list_job`, under the jid.',
  params: { jid: param.text(), ext_source },
  run: (context, args) => new Dict([[args.jid, details(context, args)]]),
});

const lookupJid = defineRunner({
  name: 'jobs.lookup_jid',
  doc: 'Shows what minions returned for a job. With `missing`, those that have not returned are listed too.',
  params: { jid: param.text(), ext_source, returned: param.flag(true), missing: param.flag(false), display_progress },
  run(context, { returned, missing, ...args }) {
    const job = details(context, args);
    const results = [...(dictAt(job, 'Result') ?? [])] as [string, Dict][];
    for (const [id] of results) tell(context, args, id);
    const data = new Dict(returned ? results.map(([id, result]) => [id, result.get('return') ?? null]) : []);
    const silent = textsAt(job, 'Minions').filter((id) => !dictAt(job, 'Result')?.has(id));
    if (missing) data.update(silent.map((id) => [id, 'Minion did not return']));
    const outputter = results[0] && textAt(results[0][1], 'out');
    return outputter ? { outputter, data } : data;
  },
});

const listJobs = defineRunner({
  name: 'jobs.list_jobs',
  doc: 'Lists the stored jobs. Functions and targets are searched by glob; times are in UTC.',
  params: { ext_source, outputter: param.text(null), ...searchParams, display_progress },
  run(context, args) {
    const meetsCriteria = jobFilter(args);
    const all = allJobs(context, args).map(([jid, load]): [string, Dict] => [jid, summarize(jid, load)]);
    const data = new Dict(all.filter(([jid, job]) => meetsCriteria(jid, job)));
    return args.outputter ? { outputter: args.outputter, data } : data;
  },
});

const active = defineRunner({
  name: 'jobs.active',
  doc: 'Asks every minion what it is running, and lists those jobs with the minions that have already returned.',
  params: { display_progress },
  run(context, args) {
    const { publisher, history } = context;
    const ask = { tgt: '*', tgtType: 'glob', fun: 'saltutil.running', timeout: null, gatherJobTimeout: null };
    const jobs = new Map<string, { job: Dict; Running: Dict[] }>();
    const { returns } = publisher.run(ask);
    tell(context, args, `Attempting to contact minions: ${repr(returns.keys())}`);
    for (const [minion, running] of returns) {
      tell(context, args, `Received reply from minion ${str(minion)}`);
      for (const job of (sequenceItems(running) ?? []).filter((entry) => entry instanceof Dict)) {
        const jid = str(job.get('jid') ?? '');
        const entry = jobs.get(jid) ?? { job, Running: [] };
        entry.Running.push(new Dict([[minion, job.get('pid') ?? null]]));
        jobs.set(jid, entry);
      }
    }
    return new Dict(
      [...jobs].map(([jid, { job, Running }]) => {
        const Returned = history.find(jid)?.returns.keys() ?? [];
        return [jid, summarize(jid, job).update(dict({ Running, Returned }))];
      }),
    );
  },
});

const listRecent = defineRunner({
  name: 'jobs.list_jobs_filter',
  doc: 'Lists the latest `count` jobs, oldest first. Calls of `saltutil.find_job` are left out unless `filter_find_job` is False.',
  params: {
    count: param.integer(),
    filter_find_job: param.flag(true),
    ext_source,
    outputter: param.text(null),
    display_progress,
  },
  run(context, { count, filter_find_job, outputter, ...args }) {
    const jobs = allJobs(context, args).filter(
      ([, load]) => !filter_find_job || load.get('fun') !== 'saltutil.find_job',
    );
    const data = jobs
      .slice(Math.max(0, jobs.length - count))
      .map(([jid, load]) => summarize(jid, load).set('JID', jid));
    return outputter ? { outputter, data } : data;
  },
});

const lastRun = defineRunner({
  name: 'jobs.last_run',
  doc: 'Shows the latest job with this function, target and metadata, or False if there is none.',
  params: {
    ext_source,
    outputter: param.unsupported(null, 'use --out'),
    metadata: searchParams.search_metadata,
    function: searchParams.search_function,
    target: searchParams.search_target,
    display_progress,
  },
  run(context, { ext_source, display_progress, ...args }) {
    const criteria = { search_metadata: args.metadata, search_function: args.function, search_target: args.target };
    const jid = (listJobs.call(context, { ...criteria, ext_source, display_progress }) as Dict).keys().at(-1);
    return jid !== undefined && printJob.call(context, { jid, ext_source });
  },
});

const exitSuccess = defineRunner({
  name: 'jobs.exit_success',
  doc: 'Tells for each minion of a job whether it returned something true. As in Salt, return codes play no part.',
  params: { jid: param.text(), ext_source },
  run(context, args) {
    const job = details(context, args);
    const results = dictAt(job, 'Result') ?? new Dict();
    const ids = [...textsAt(job, 'Minions'), ...results.keys()];
    return new Dict(ids.map((id) => [id, truthy(dictAt(results, id)?.get('return'))]));
  },
});

const master = defineRunner({
  name: 'jobs.master',
  doc: 'Lists the runners that are at work on the master.',
  params: {},
  run: ({ history }) => history.running(),
});

export const jobRunners = [
  listJob,
  printJob,
  lookupJid,
  listJobs,
  listRecent,
  lastRun,
  exitSuccess,
  jobStatus,
  active,
  master,
];

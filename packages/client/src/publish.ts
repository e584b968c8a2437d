import { accessSync, constants } from 'node:fs';
import { errorCode, UserError } from '@brine/host';
import { compileTarget, expandCompound, expandNodegroup, TargetError } from '@brine/match';
import { KeyStore } from '@brine/store';
import { Dict, dict, dictAt, type Fields, listAt, str, textAt, textsAt, truthy, type Value } from '@brine/values';
import { AccessError } from './credentials.ts';
import type { Job, JobTarget, Publication } from './job.ts';
import type { MasterLink } from './link.ts';

/** The master could not evaluate the target. To Salt that is one more way of matching nobody. */
export class BadTargetError extends UserError {}

export function publishLoad(job: Job, opts: Dict): Dict {
  const { fun, arg = [], jid = '', delimiter, metadata, ret = '' } = job;
  const kwargs = {
    delimiter,
    metadata,
    ret_config: job.retConfig,
    ret_kwargs: job.retKwargs,
    brine_progress: job.isWatched || undefined,
    deliver_within: job.deliverWithin,
  };
  return dict({ cmd: 'publish', ...wireTarget(job, opts), fun, arg, ret, jid, kwargs });
}

/** Minions know nothing of nodegroups, so those are spelled out here. */
function wireTarget({ tgt, tgtType = 'glob' }: JobTarget, opts: Dict): Fields {
  if (tgtType !== 'nodegroup' && tgtType !== 'compound') return { tgt, tgt_type: tgtType };
  const nodegroups = dictAt(opts, 'nodegroups') ?? new Dict();
  const words = explainingFaults(() =>
    tgtType === 'nodegroup' ? expandNodegroup(str(tgt), nodegroups) : expandCompound(tgt, nodegroups),
  );
  return { tgt: words.some((word) => /\s/.test(word)) ? words : words.join(' '), tgt_type: 'compound' };
}

function explainingFaults<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof TargetError ? new UserError(error.message) : error;
  }
}

/** With `hasSyndics`, a job that matches none of the master's own minions has still been sent. */
export function readPublication(reply: Value, hasSyndics = false): Publication | undefined {
  const load = dictAt(unlessRefused(reply), 'load');
  if (!load) throw new UserError('The master refused the job without giving a reason. See its log.');
  const fault = textAt(load, 'target_error');
  if (fault !== undefined) throw new BadTargetError(fault, 2);
  const [jid, minions] = [textAt(load, 'jid'), textsAt(load, 'minions')];
  return jid && (minions.length > 0 || hasSyndics)
    ? { jid, minions, missing: textsAt(load, 'missing'), absent: textsAt(load, 'absent') }
    : undefined;
}

export function unlessRefused(reply: Value): Dict {
  const error = reply instanceof Dict ? reply.get('error') : reply || 'it gave no reason';
  if (reply instanceof Dict && !truthy(error)) return reply;
  const reason = error instanceof Dict ? error.get('message') : error;
  const name = (error instanceof Dict && textAt(error, 'name')) || '';
  if (/Auth(?:entic|oriz)ationError$/.test(name)) throw new AccessError(str(reason ?? name), reply as Dict);
  throw new UserError(`The master refused the request: ${str(reason ?? null)}`);
}

/** The minions that a job would go to. A target that reads grains or pillar needs the master's cache. */
export async function matchMinions(target: JobTarget, opts: Dict, link: MasterLink): Promise<string[]> {
  const { tgt, tgtType = 'glob', delimiter } = target;
  const compiled = explainingFaults(() =>
    compileTarget(tgt, tgtType, { delimiter, nodegroups: dictAt(opts, 'nodegroups') }),
  );
  // Other users cannot list the keys.
  if (!compiled.needsData && isReadable(textAt(opts, 'pki_dir') ?? '')) {
    const [grains, pillar] = [new Dict(), new Dict()];
    const accepted = new KeyStore(textAt(opts, 'pki_dir') ?? '').list('accepted');
    return accepted.filter((id) => compiled.matches({ id, grains, pillar }));
  }
  return previewOnMaster({ ...target, fun: 'test.ping' }, opts, link);
}

/** The minions that the master would send a job to. It refuses if it would refuse the job. */
export async function previewOnMaster(job: Job, opts: Dict, link: MasterLink): Promise<string[]> {
  const reply = unlessRefused(await link.request(publishLoad(job, opts).set('cmd', 'brine_match')));
  if (reply.has('load')) readPublication(reply);
  if (!listAt(reply, 'minions'))
    throw new UserError('Only a Brine master can preview a target that reads grains or pillar.');
  return textsAt(reply, 'minions');
}

function isReadable(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK);
    return true;
  } catch (error) {
    return errorCode(error) !== 'EACCES';
  }
}

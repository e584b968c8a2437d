import { createHash } from 'node:crypto';
import { AccessError, type Job, LocalClient, type MasterLink, previewOnMaster } from '@brine/client';
import type { Dict } from '@brine/values';
import { linkFor } from '../../clients/execute.ts';
import { HttpError } from '../../http/errors.ts';
import { canDryRun, jobOf } from '../jobs/commands.ts';
import type { Preview } from '../shapes.ts';
import { type Asked, crowdOf } from '../view.ts';

function prepare(asked: Asked): { jobAs(isDryRun: boolean): Job; link: MasterLink } {
  if (!asked.isEnabled('local_async')) throw new HttpError(403, "This needs 'local_async' in netapi_enable_clients.");
  const command = {
    target: asked.text('target'),
    targetType: asked.text('targetType'),
    fun: asked.text('fun'),
    args: asked.text('args'),
  };
  return {
    jobAs: (isDryRun) => jobOf(command, isDryRun),
    link: linkFor(asked.api, asked.request, { token: asked.session.token }),
  };
}

function sealOf(ids: readonly string[]): string {
  return createHash('sha256').update(ids.join('\n')).digest('hex');
}

/** The master says whom the job would reach, or refuses it as it would the job. */
export async function preview(asked: Asked): Promise<Preview> {
  const { jobAs, link } = prepare(asked);
  const { opts } = asked.api;
  const hasDryRun = canDryRun(asked.text('fun'));
  const ids = await previewOnMaster(jobAs(false), opts, link).catch((error) => {
    // A user's rules may allow dry runs only.
    if (hasDryRun && error instanceof AccessError && error.isDenial) return previewOnMaster(jobAs(true), opts, link);
    throw error;
  });
  const standings = asked.may('runner', 'health.minions')
    ? ((await asked.askMaster('health.minions', ids)) as Dict)
    : null;
  const down = standings?.values().filter((standing) => (standing as Dict).get('up') === false).length ?? null;
  return { ...crowdOf(ids), seal: sealOf(ids), down, canDryRun: hasDryRun };
}

export async function run(asked: Asked): Promise<{ jid: string }> {
  const { jobAs, link } = prepare(asked);
  const job = jobAs(asked.fields.get('dryRun') === true);
  const isAsSeen = sealOf(await previewOnMaster(job, asked.api.opts, link)) === asked.text('seal');
  const isWatched = canDryRun(asked.text('fun')) || job.fun === 'state.plan';
  const publication = isAsSeen ? await new LocalClient(asked.api.opts, link).publish({ ...job, isWatched }) : undefined;
  if (!publication)
    throw new HttpError(409, 'The target no longer means the minions of the preview. Nothing was sent.');
  return { jid: publication.jid };
}

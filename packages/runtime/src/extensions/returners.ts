import { collectGrains } from '@brine/grains';
import type { Logger } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { type Item, Rejection, type Sink } from '@brine/returners';
import { Dict, dict, dictAt, PyError, str, type Value } from '@brine/values';
import { openJob } from '../job-setting.ts';
import { localJob } from '../jobs.ts';
import { asMinionOptions } from '../sources.ts';

/** These come from the data or the code, so trying again cannot help. Any other exception is taken for an outage. */
const DATA_FAULTS = /^(?:Key|Index|Type|Value|Attribute|Unicode\w*)Error$/;

/** A returner of the user's, behind the same spool as the built-in ones. */
export function openCustomReturner(address: Dict, log: Logger): Sink {
  const name = str(address.get('name') ?? '');
  const given = dictAt(address, 'custom') as Dict;
  const opts = asMinionOptions(given.get('opts') as Dict);
  const grains = (opts.get('__role') === 'minion' && dictAt(address, 'grains')) || collectGrains(opts, log);
  const context = openJob({ opts, grains, pillar: dictAt(given, 'pillar') ?? new Dict() }, localJob({}), log);
  const call = (fun: string, ...args: Value[]): Value => {
    const found = context.extensions.find('returners', `${name}.${fun}`);
    const reason = found ? found.unavailable?.(context) : 'its file has no such function';
    if (!found || reason !== undefined) throw new CommandError(`'${name}.${fun}' is not available: ${reason}`);
    return found.invoke(context, args);
  };
  // The spool keeps secrets among `ret_kwargs` apart from the result.
  const settings = address.get('settings') as Dict;
  const withSettings = (result: Dict): Dict => (settings.size > 0 ? result.set('ret_kwargs', settings) : result);
  const store = ({ kind, data }: Item): Value =>
    kind === 'load' ? call('save_load', data.get('jid') ?? null, data) : call('returner', withSettings(data));
  const takesBatches = address.get('feed') === 'events';
  return {
    takesBatches,
    async write(items) {
      try {
        if (takesBatches)
          call(
            'event_return',
            items.map(({ tag, data }) => dict({ data, tag })),
          );
        else items.forEach(store);
      } catch (error) {
        throw error instanceof PyError && DATA_FAULTS.test(error.kind) ? new Rejection(error.message) : error;
      }
    },
    reader: {
      get_jid: async (jid) => call('get_jid', jid) as Dict,
      get_load: async (jid) => call('get_load', jid) as Dict,
      get_fun: async (fun) => call('get_fun', fun) as Dict,
      get_jids: async () => call('get_jids') as Dict,
      get_minions: async () => call('get_minions') as string[],
    },
  };
}

import { Dict, dict, type Fields, listAt, numberAt, repr, str, truthy, type Value } from '@brine/values';
import { dumpYaml } from '@brine/yaml';
import { SLACK_HOOKS } from '../catalog.ts';
import { type Item, type Origin, type Sink, textOf, toJson } from './sink.ts';
import { post } from './webhook.ts';

export function openSlack(settings: Dict, origin: Origin): Sink {
  const url = new URL(textOf(settings, 'webhook'), SLACK_HOOKS).href;
  return {
    takesBatches: false,
    async write(items) {
      for (const item of items.filter(isNews)) {
        const payload = toJson(dict({ attachments: attachments(item, settings, origin.grains) }), escapeMarkup);
        const headers = { 'content-type': 'application/x-www-form-urlencoded' };
        post(origin, url, headers, new URLSearchParams({ payload }).toString());
      }
    },
  };
}

/** Of the master's events, only results make a message. */
function isNews({ kind, data }: Item): boolean {
  return kind === 'return' || (data.has('return') && data.get('fun') !== 'saltutil.find_job');
}

/** Otherwise a result could hold a link in disguise, or `<!channel>`. */
function escapeMarkup(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function attachments({ data }: Item, settings: Dict, grains: Dict): Fields[] {
  const success = data.get('retcode') === 0;
  const [result = null, args = []] = [data.get('return'), listAt(data, 'fun_args')];
  const states = statesOf(result);
  const seconds = states.reduce((total, [, state]) => total + (numberAt(state, 'duration') ?? 0), 0) / 1000;
  const lines = [
    `Function: ${textOf(data, 'fun')}`,
    ...(args.length > 0 ? [`Function Args: ${repr(args.map(str))}`] : []),
    `JID: ${textOf(data, 'jid')}`,
    ...(states.length > 0 ? [`Total: ${states.length}`, `Duration: ${seconds.toFixed(2)} secs`] : ['']),
  ];
  const title = textOf(settings, success ? 'success_title' : 'failure_title');
  const heading = {
    fallback: title.replace(/\{([^{}]*)\}/g, (_, grain) => textOf(grains, grain)),
    color: '#272727',
    author_name: textOf(data, 'id'),
    author_link: textOf(grains, 'localhost'),
    author_icon: textOf(settings, 'author_icon'),
    title: `Success: ${str(success)}`,
    text: lines.join('\n'),
  };
  if (states.length > 0) return [heading, ...tallies(states, truthy(settings.get('show_tasks')))];
  const shown = result instanceof Dict ? `\n${dumpYaml(result, { indent: 2 })}` : str(result);
  return [heading, { color: success ? 'good' : 'danger', title: `Return: ${shown}` }];
}

type State = [key: string, result: Dict];

/** In the order that they ran. Empty for any other result. */
function statesOf(result: Value): State[] {
  const entries = result instanceof Dict ? [...result] : [];
  const states = entries.filter(([key, state]) => str(key).includes('_|-') && state instanceof Dict) as State[];
  const place = ([, state]: State): number => numberAt(state, '__run_num__') ?? 0;
  return states.length === entries.length ? states.sort((a, b) => place(a) - place(b)) : [];
}

function tallies(states: readonly State[], showTasks: boolean): Fields[] {
  const changed = states.filter(([, state]) => truthy(state.get('changes')));
  const failed = states.filter(([, state]) => state.get('result') === false);
  const task = ([key, state]: State): Fields => ({
    value: `${str(state.get('__sls__') ?? null)}.sls | ${key.split('_|-')[1]}`,
    short: false,
  });
  const tally = (color: string, label: string, group: readonly State[]): Fields => ({
    color,
    title: `${label}: ${group.length}`,
    fields: showTasks && group.length > 0 ? group.map(task) : undefined,
  });
  const unchanged = states.length - new Set([...changed, ...failed]).size;
  return [
    { color: 'good', title: `Unchanged: ${unchanged}` },
    tally('warning', 'Changed', changed),
    tally('danger', 'Failed', failed),
  ];
}

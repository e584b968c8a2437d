import { compileTarget } from '@brine/match';
import { compareText, Dict, dict, dictAt, str, type Value } from '@brine/values';
import { HttpError } from '../../http/errors.ts';
import { targetOf } from '../jobs/commands.ts';
import type { MinionDetail, MinionRow, Slice, Standing } from '../shapes.ts';
import { readable, shortened } from '../text.ts';
import { type Asked, plain } from '../view.ts';

const MINIONS_PER_PAGE = 50;
const FILTERS = new Map<string, (standing: Dict) => boolean>([
  ['up', (standing) => standing.get('up') === true],
  ['down', (standing) => standing.get('up') === false],
  ['failing', (standing) => standing.get('failing') !== 0],
]);

export async function minions(asked: Asked): Promise<Slice<MinionRow>> {
  asked.require('runner', 'health.minions');
  const ids = await search(asked);
  const fits = FILTERS.get(asked.text('show'));
  const standings = fits && ((await asked.askMaster('health.minions')) as Dict);
  const page = asked.slice(
    fits ? ids.filter((id) => fits(dictAt(standings as Dict, id) ?? new Dict())) : ids,
    MINIONS_PER_PAGE,
  );
  return { ...page, rows: (await describe(asked, page.rows)).map(({ row }) => row) };
}

export async function minion(asked: Asked): Promise<MinionDetail> {
  asked.require('runner', 'health.minions');
  const [found] = await describe(asked, [str(asked.fields.get('id') ?? '')]);
  if (!found) throw new HttpError(404, 'No minion with this id has an accepted key.');
  const grains =
    found.grains && [...found.grains].map(([name, value]) => [str(name), readable(inOneLine(value), 10_000)] as const);
  return { ...found.row, grains: grains?.sort(([a], [b]) => compareText(a, b)) ?? null };
}

/** The field takes a compound target. A plain word finds the ids that contain it. */
async function search(asked: Asked): Promise<string[]> {
  const text = asked.text('target');
  const [tgt, tgt_type] = /^[\w.-]*$/.test(text) ? [`*${text}*`, 'glob'] : [targetOf(text, 'compound'), 'compound'];
  // Which minions match would tell of their data.
  if (compileTarget(tgt, tgt_type, { nodegroups: dictAt(asked.api.opts, 'nodegroups') }).needsData) {
    asked.require('runner', 'cache.grains');
    if (/[IJN]\S?@/.test(text)) asked.require('runner', 'cache.pillar');
  }
  return (await asked.askMaster('minions.match', dict({ tgt, tgt_type }))) as string[];
}

async function describe(asked: Asked, ids: readonly string[]): Promise<{ row: MinionRow; grains: Dict | undefined }[]> {
  const [standings, cached] = (await Promise.all([
    asked.askMaster('health.minions', ids),
    asked.may('runner', 'cache.grains') ? asked.askMaster('minions.grains', ids) : new Dict(),
  ])) as [Dict, Dict];
  return ids
    .filter((id) => standings.has(id))
    .map((id) => {
      const grains = dictAt(cached, id);
      const grain = (name: string): string | null =>
        grains?.get(name) ? shortened(str(grains.get(name) as Value), 60) : null;
      const [brine, salt] = [grain('brineversion'), grain('saltversion')];
      const version = brine ? `Brine ${brine}` : salt && `Salt ${salt}`;
      return {
        row: { id, ...plain<Standing>(standings.get(id) ?? null), system: grain('osfinger') ?? grain('os'), version },
        grains,
      };
    });
}

/** A list of words, such as the processor's flags, would otherwise take a line for each. */
function inOneLine(value: Value): Value {
  const isWords =
    Array.isArray(value) &&
    value.length > 0 &&
    value.every((item) => /^[^\s,]+$/.test(typeof item === 'string' ? item : ''));
  return isWords ? value.join(', ') : value;
}

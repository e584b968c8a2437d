import { errorMessage } from '@brine/host';
import { InvocationError, type PillarRequest } from '@brine/plugin';
import { Dict, deepCopy, SourceError, sequenceItems, str, textsAt, truthy, typeName, type Value } from '@brine/values';
import { changesBetween } from './explain.ts';
import { originsOf } from './origins.ts';
import { withoutSecrets } from './redact.ts';
import { SourceFailure } from './source.ts';
import { findSource } from './sources/index.ts';
import type { PillarTree } from './tree.ts';

/** Merges what each entry of `ext_pillar` gives over `start`, in turn. */
export function addExternalPillar(tree: PillarTree, start: Dict, request: PillarRequest): Dict {
  let pillar = start;
  const origins = originsOf(tree.context);
  for (const [name, setting] of entriesOf(tree, request.ext)) {
    try {
      const before = origins && deepCopy(pillar);
      const data = readSource(tree, name, setting, pillar, request);
      if (before) origins.edited(`ext_pillar ${name}`, pillar, changesBetween(before, pillar));
      if (data !== pillar) origins?.given(`ext_pillar ${name}`, data);
      if (data !== pillar) tree.errors.push(...(sequenceItems(data.pop('_errors')) ?? []).map(str));
      // A source may give back the very pillar that it was handed.
      if (data !== pillar && truthy(data)) pillar = tree.mergeAll([pillar, data]);
    } catch (error) {
      const isHarmless = error instanceof SourceFailure || error instanceof InvocationError;
      const redacted = isHarmless ? errorMessage(error) : withoutSecrets(error);
      // A parser quotes its text, which may hold other minions' data.
      const forMinion = error instanceof SourceError && tree.hidesDetails ? redacted : errorMessage(error);
      tree.reportApart(
        `Failed to load ext_pillar ${name}: ${forMinion}`,
        `Failed to load ext_pillar ${name}: ${redacted}`,
      );
    }
  }
  return pillar;
}

function entriesOf(tree: PillarTree, onDemand: Dict | null | undefined): [string, Value][] {
  const { opts } = tree.context;
  const configured = truthy(opts.get('ext_pillar')) ? sequenceItems(opts.get('ext_pillar')) : [];
  if (!configured?.every((entry) => entry instanceof Dict)) {
    tree.report('The "ext_pillar" option is malformed');
    return [];
  }
  const allowed = textsAt(opts, 'on_demand_ext_pillar');
  const asked = [...(onDemand ?? [])].filter(([name]) => {
    // A minion would choose the URL, and with it what the master fetches and renders.
    const isAllowed = name !== 'git' && allowed.includes(str(name));
    if (!isAllowed) tree.report(`The ext_pillar ${JSON.stringify(str(name))} is not allowed on demand`);
    return isAllowed;
  });
  const excluded = textsAt(opts, 'exclude_ext_pillar');
  return [...configured.flatMap((entry) => [...entry]), ...asked]
    .map(([name, setting]): [string, Value] => [str(name), setting])
    .filter(([name]) => !excluded.includes(name));
}

function readSource(tree: PillarTree, name: string, setting: Value, pillar: Dict, request: PillarRequest): Dict {
  const context = tree.context.derive({ pillar });
  const source = findSource(context, name);
  const given = deepCopy(setting);
  const data = source(context, {
    minionId: str(context.opts.get('id') ?? ''),
    pillar,
    args: given instanceof Dict ? [] : (sequenceItems(given) ?? [given]),
    kwargs: given instanceof Dict ? given : new Dict(),
    extraMinionData: request.extraMinionData ?? new Dict(),
  });
  if (data instanceof Dict) return data;
  if (truthy(data)) throw new SourceFailure(`it gave a ${typeName(data)}, not a dictionary`);
  return new Dict();
}

import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Dict, didYouMean, Float, int, type Value } from '@brine/values';
import * as yaml from 'js-yaml';
import { ROOT, type SaltRelease } from '../paths.ts';
import { type Encoded, type EncodedFields, encode, flowYaml, isFields } from './encoding.ts';

/** One step, with the terse forms spelled out. Its parts happen in this order. */
export interface Step {
  label: string;
  restart?: boolean;
  sh?: string;
  call?: { name: string; args: Encoded; kwargs: Encoded };
  probe?: string;
  snapshot?: string[];
  differs?: EncodedFields;
}

/** Files by environment, then by path. */
type Trees = Record<string, Record<string, string>>;

export interface Case {
  name: string;
  salt: SaltRelease;
  states: Trees;
  pillar: Trees;
  config: EncodedFields;
  grains: EncodedFields;
  masks: string[];
  steps: Step[];
}

export interface Group {
  /** From the repository's root. */
  path: string;
  host: boolean;
  prepare?: string;
  setup?: string;
  sharedRoot: boolean;
  cases: Case[];
}

const GROUP_KEYS = 'salt defaults anchors prepare setup shared_root cases';
const CASE_KEYS = 'name salt files envs pillar pillar_files pillar_envs config grains masks steps';
const STEP_KEYS = 'restart sh call args kwargs state apply with runs probe snapshot differs';
const RUNS = ['dry', 'first', 'second'];

const SCHEMA = yaml.CORE_SCHEMA.withTags(
  yaml.realMapTag,
  yaml.mergeTag,
  yaml.binaryTag,
  retag(yaml.floatCoreTag, (number) => new Float(number)),
  retag(yaml.intCoreTag, (number, source) => (Number.isSafeInteger(number) ? number : int(BigInt(source)))),
);

function retag(tag: yaml.ScalarTagDefinition<number>, convert: (number: number, source: string) => Value) {
  const resolve: typeof tag.resolve = (source, ...rest) => {
    const number = tag.resolve(source, ...rest);
    return number === yaml.NOT_RESOLVED ? number : (convert(number, source) as number);
  };
  return { ...tag, resolve };
}

function toDicts(node: unknown): Value {
  if (node instanceof Map) return new Dict([...node].map(([key, item]) => [toDicts(key), toDicts(item)]));
  return Array.isArray(node) ? node.map(toDicts) : (node as Value);
}

/** The group files at or below a path. */
export function findGroups(path: string): string[] {
  if (!statSync(path).isDirectory()) return path.endsWith('.yaml') ? [relative(ROOT, path)] : [];
  return readdirSync(path)
    .sort()
    .flatMap((name) => findGroups(join(path, name)));
}

export function loadGroup(path: string): Group {
  const source = yaml.load(readFileSync(join(ROOT, path), 'utf8'), { schema: SCHEMA, filename: path });
  const fields = checked(encode(toDicts(source)), GROUP_KEYS, path);
  const host = path.startsWith('fixtures/host/');
  if (!host && (fields.prepare || fields.shared_root)) throw new Error(`${path}: only host cases have a root`);
  const defaults = checked(fields.defaults ?? {}, CASE_KEYS, `${path}: defaults`);
  const cases = (fields.cases as Encoded[]).map((own) =>
    readCase({ salt: fields.salt ?? 3008, ...defaults }, own, path),
  );
  const repeated = cases.find(({ name }, index) => cases.findIndex((other) => other.name === name) < index);
  if (repeated) throw new Error(`${path}: two cases are named '${repeated.name}'`);
  const { prepare, setup } = fields as Record<string, string>;
  return { path, host, prepare, setup, sharedRoot: fields.shared_root === true, cases };
}

function checked(value: Encoded, keys: string, where: string): EncodedFields {
  if (!isFields(value)) throw new Error(`${where}: expected a mapping`);
  const known = keys.split(' ');
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown) throw new Error(`${where}: unknown key '${unknown}'.${didYouMean(unknown, known)}`);
  return value;
}

function readCase(defaults: EncodedFields, source: Encoded, path: string): Case {
  const where = `${path}: ${(source as EncodedFields).name}`;
  // A case with a single step may hold that step's keys itself.
  const own = checked(source, `${CASE_KEYS} ${STEP_KEYS}`, where);
  const inline = Object.entries(own).filter(([key]) => STEP_KEYS.split(' ').includes(key));
  const merged = (key: string) => ({ ...(defaults[key] as object), ...(own[key] as object) }) as never;
  const joined = (key: string) => [defaults[key] ?? [], own[key] ?? []].flat();
  const states: Trees = { base: merged('files'), ...(merged('envs') as Trees) };
  const pillar: Trees = { base: merged('pillar_files'), ...(merged('pillar_envs') as Trees) };
  if (own.pillar ?? defaults.pillar) {
    const files = { 'top.sls': "base: {'*': [data]}\n", 'data.sls': `#!yaml\n${flowYaml(merged('pillar'))}\n` };
    pillar.base = { ...files, ...pillar.base };
  }
  const steps = [...joined('steps'), ...(inline.length > 0 ? [Object.fromEntries(inline)] : [])];
  if (typeof own.name !== 'string' || steps.length === 0) throw new Error(`${where}: a case needs a name and steps`);
  return {
    name: own.name,
    salt: String(own.salt ?? defaults.salt) as SaltRelease,
    states,
    pillar,
    config: merged('config'),
    grains: merged('grains'),
    masks: joined('masks') as string[],
    steps: steps.flatMap((step) => readStep(checked(step, STEP_KEYS, where), where)),
  };
}

function readStep(step: EncodedFields, where: string): Step[] {
  const { restart, sh, probe, differs } = step as unknown as Step;
  if (differs && !differs.why) throw new Error(`${where}: 'differs' needs a 'why'`);
  const isSequence = 'state' in step || 'apply' in step;
  const paths = step.snapshot ?? (isSequence && !where.startsWith('fixtures/host/'));
  const snapshot = paths === false ? undefined : ([paths === true ? '$SCRATCH' : paths].flat() as string[]);
  const stray = (isSequence ? ['call', 'args'] : ['with', 'runs']).find((key) => key in step);
  if (stray) throw new Error(`${where}: '${stray}' does not belong in this step`);
  if (!isSequence) {
    const call = step.call
      ? { name: step.call as string, args: step.args ?? [], kwargs: step.kwargs ?? {} }
      : undefined;
    const label = call?.name ?? (probe ? 'probe' : snapshot ? 'snapshot' : 'set-up');
    return [{ label, restart, sh, call, probe, snapshot, differs }];
  }
  const runs = (step.runs ?? RUNS) as string[];
  if (differs) checked(differs, `why ${runs.join(' ')}`, where);
  return runs.map((run, index) => ({
    label: run,
    ...(index === 0 && { restart, sh }),
    call: {
      name: step.state ? 'state.single' : 'state.apply',
      args: [step.state ?? step.apply].filter(Boolean) as Encoded[],
      kwargs: { ...(step.with as object), ...(step.kwargs as object), ...(run === 'dry' && { test: true }) },
    },
    probe,
    snapshot,
    differs: differs?.[run] as EncodedFields | undefined,
  }));
}

/** Changes whenever Salt must be asked again. */
export function digestOf({ prepare, setup }: Group, testCase: Case): string {
  const steps = testCase.steps.map((step) => ({ ...step, differs: undefined }));
  const inputs = JSON.stringify([prepare, setup, { ...testCase, steps }]);
  return createHash('sha256').update(inputs).digest('hex').slice(0, 12);
}

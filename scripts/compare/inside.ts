// Bundled by roots.ts, and run in a throwaway root. Its argument is the folder that holds the request and the reply.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { openBrine } from '../../test/support/cases/brine.ts';
import { type Encoded, type EncodedFields, isFields } from '../../test/support/cases/encoding.ts';
import { mask } from '../../test/support/cases/mask.ts';
import type { Minion } from '../../test/support/cases/run.ts';
import { saltMinions } from '../../test/support/cases/salt.ts';
import type { Case } from './cases.ts';
import { MINION_FOLDER, type Observation, outline, type Request } from './observation.ts';
import { render, writerOf } from './templates.ts';

const EXTENSIONS = /^_(modules|states|grains|utils|renderers)$/;
const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

function write(path: string, text: string | Buffer, mode = 0o644): void {
  fs.mkdirSync(dirname(join(MINION_FOLDER, path)), { recursive: true });
  fs.writeFileSync(join(MINION_FOLDER, path), text, { mode });
}

const topFile = (sls: string): string => `base: {'*': ${JSON.stringify(sls.split(','))}}\n`;

function pillarRoots(pillar: string | undefined): string[] {
  if (!pillar) return [];
  if (fs.statSync(pillar).isDirectory()) return [pillar];
  write('pillar/top.sls', topFile('compared'));
  write('pillar/compared.sls', fs.readFileSync(pillar));
  return [join(MINION_FOLDER, 'pillar'), dirname(pillar)];
}

/** Writes the config of a masterless minion, and returns its folder. */
function layOut({ formula, sls, pillar, grains }: Case): string {
  const config = {
    id: 'minion',
    root_dir: join(MINION_FOLDER, 'root'),
    file_client: 'local',
    enable_fqdns_grains: false,
    file_roots: { base: [join(MINION_FOLDER, 'states'), formula] },
    pillar_roots: { base: pillarRoots(pillar) },
  };
  const lines = Object.entries(config).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  write('config/minion', `${lines.join('')}grains: ${grains}\n`);
  write('states/top.sls', topFile(sls));
  return join(MINION_FOLDER, 'config');
}

function chunksOf({ return: chunks }: EncodedFields): EncodedFields[] | undefined {
  return Array.isArray(chunks) && chunks.every(isFields) ? chunks : undefined;
}

/** The low state as written, and as a highstate has it once `extend` and the `_in` requisites are applied. */
async function compile(minion: Minion, sls: string): Promise<[Observation, EncodedFields[]]> {
  const reply = await minion.call({ name: 'state.show_low_sls', args: [sls], kwargs: {} });
  const written = chunksOf(reply);
  if (!written) return [{ error: outline(reply.raised ?? reply.return ?? null), parts: {}, faults: {} }, []];
  write('states/top.sls', topFile(sls));
  const whole = await minion.call({ name: 'state.show_lowstate', args: [], kwargs: {} });
  const resolved = chunksOf(whole);
  const parts = { 'low state': outline(written), 'resolved low state': resolved ? outline(resolved) : 'failed\n' };
  return [{ parts, faults: resolved ? {} : { 'resolved low state': outline(whole) } }, resolved ?? written];
}

async function compileAll(minion: Minion, { cases }: Request): Promise<Observation[]> {
  const observations: Observation[] = [];
  // Many SLS of a formula include the same states, and each is rendered once.
  const uses = new Map<string, [Observation, string][]>();
  for (const { sls } of cases) {
    const [observation, chunks] = await compile(minion, sls);
    observations.push(observation);
    for (const chunk of chunks) {
      const writer = JSON.stringify(writerOf(chunk));
      const subject = `template ${chunk.state}.${chunk.fun} ${chunk.__id__} ${chunk.name}`;
      if (writer) uses.set(writer, [...(uses.get(writer) ?? []), [observation, subject]]);
    }
  }
  const writers = [...uses.keys()].sort();
  const parsed = writers.map((writer): EncodedFields => JSON.parse(writer));
  for (const [index, { text, fault }] of (await render(minion, parsed)).entries()) {
    for (const [{ parts, faults }, subject] of uses.get(writers[index] as string) ?? []) {
      parts[subject] = text;
      if (fault) faults[subject] = fault;
    }
  }
  return observations;
}

async function applyTwice(open: () => Minion, { sls, probe }: Case): Promise<Observation> {
  const { parts, faults }: Observation = { parts: {}, faults: {} };
  for (const run of ['first run', 'second run']) {
    const minion = open();
    const reply = await minion.call({ name: 'state.apply', args: [sls], kwargs: {} });
    minion.close();
    if (!isFields(reply.return)) return { error: outline(reply), parts, faults };
    for (const [tag, result] of Object.entries(mask(reply.return, MINION_FOLDER, []))) {
      parts[`${run} ${tag}`] = outline(comparable(tag, result));
      const fault = faultOf(result, run === 'second run');
      if (fault) faults[`${run} ${tag}`] = fault;
    }
  }
  if (probe) {
    const { status, stdout, stderr } = spawnSync('sh', ['-c', probe], { encoding: 'utf8', timeout: 60_000 });
    parts.probe = `${stdout}${stderr}[exit ${status}]\n`;
    if (status !== 0) faults.probe = parts.probe;
  }
  return { parts, faults };
}

/** Leaves out Brine's warning of an argument that Salt drops silently, and the order of what Salt keeps in a set. */
function comparable(tag: string, result: Encoded): Encoded {
  if (!isFields(result)) return result;
  const { warnings, ...rest } = /^pkg_|^file_.*-directory$/.test(tag)
    ? mask(result, MINION_FOLDER, ['sort:changes'])
    : result;
  const failedRequisites = /^(One or more requisite failed: )(.*)$/.exec(String(rest.comment));
  if (failedRequisites) rest.comment = `${failedRequisites[1]}${failedRequisites[2]?.split(', ').sort().join(', ')}`;
  const shared = [warnings ?? []].flat().filter((warning) => !/is not an argument of .* is ignored/.test(`${warning}`));
  return shared.length > 0 ? { ...rest, warnings: shared } : rest;
}

function faultOf(result: Encoded, mustBeSettled: boolean): string | undefined {
  if (!isFields(result)) return outline(result);
  if (result.result !== true) return `failed:${outline(result.comment ?? null)}`;
  const hasChanges = isFields(result.changes) && Object.keys(result.changes).length > 0;
  return mustBeSettled && hasChanges ? `changed again:${outline(result.changes ?? null)}` : undefined;
}

async function observe(request: Request): Promise<Observation[]> {
  const { mode, cases, saltSocket } = request;
  const first = cases[0] as Case;
  const configDir = layOut(first);
  write('bin/salt-call', `#!/bin/sh\nSALT_CONFIG_DIR=${configDir} exec '${request.saltCall}' "$@"\n`, 0o755);
  process.env.PATH = `${join(MINION_FOLDER, 'bin')}:${SYSTEM_PATH}:${dirname(process.execPath)}`;
  const open = (): Minion => (saltSocket ? saltMinions(saltSocket) : openBrine)(configDir);
  if (fs.readdirSync(first.formula).some((name) => EXTENSIONS.test(name))) {
    const minion = open();
    await minion.call({ name: 'saltutil.sync_all', args: [], kwargs: {} }).finally(() => minion.close());
  }
  if (mode === 'apply') return [await applyTwice(open, first)];
  const minion = open();
  return compileAll(minion, request).finally(() => minion.close());
}

async function main(exchange: string): Promise<void> {
  const request: Request = JSON.parse(fs.readFileSync(join(exchange, 'request'), 'utf8'));
  process.umask(0o022);
  fs.writeFileSync(join(exchange, 'reply'), JSON.stringify(await observe(request)));
}

void main(process.argv[2] as string);

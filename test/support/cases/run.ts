import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { type EncodedFields, flowYaml, mapText } from './encoding.ts';
import type { Case, Group, Step } from './group.ts';
import { mask } from './mask.ts';
import { takeSnapshot } from './snapshot.ts';

/** A masterless minion, of Salt or of Brine. A call gives `return` and `retcode`, or `raised`. */
export interface Minion {
  call(call: NonNullable<Step['call']>): Promise<EncodedFields>;
  close(): void;
}

export type OpenMinion = (configDir: string, caseName?: string) => Minion;

/** Runs one case and gives a record of each step. The recorder and the replay differ only in `open`. */
export async function runCase(group: Group, source: Case, open: OpenMinion): Promise<EncodedFields[]> {
  const folder = fs.realpathSync(fs.mkdtempSync(join(group.host ? '/tmp' : tmpdir(), 'case-')));
  const scratch = join(folder, 'scratch');
  const testCase = mapText(source, (text) => text.replaceAll('$SCRATCH', scratch).replaceAll('$CASE', folder));
  const leave = enter(folder, scratch);
  let minion: Minion | undefined;
  try {
    const configDir = layOut(testCase, folder);
    if (group.setup && !group.sharedRoot) runSetup(group.setup);
    const records: EncodedFields[] = [];
    for (const step of testCase.steps) {
      const record: EncodedFields = { step: step.label };
      if (step.restart) minion?.close();
      if (step.restart) minion = undefined;
      if (step.sh) runSetup(step.sh);
      if (step.call) {
        minion ??= open(configDir, source.name);
        Object.assign(record, await minion.call(step.call));
      }
      if (step.probe) record.output = runProbe(step.probe);
      if (step.snapshot) record.disk = takeSnapshot(step.snapshot, scratch, group.host);
      records.push(mask(record, folder, source.masks));
    }
    return records;
  } finally {
    minion?.close();
    leave();
    // A host case may leave mounts or locked files, and they go with its root.
    if (!group.host) removeFolder(folder);
  }
}

/** Gives the process a known folder, umask and environment. The function that it returns undoes that. */
function enter(folder: string, scratch: string): () => void {
  const before = { umask: process.umask(0o022), cwd: process.cwd(), env: { ...process.env } };
  const setEnvironment = (env: NodeJS.ProcessEnv): void => {
    for (const key of Object.keys(process.env)) delete process.env[key];
    Object.assign(process.env, env);
  };
  fs.chmodSync(folder, 0o755);
  fs.mkdirSync(scratch);
  process.chdir(scratch);
  const PATH = `/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:${dirname(process.execPath)}`;
  setEnvironment({ PATH, HOME: userInfo().homedir, LANG: 'C.UTF-8', SCRATCH: scratch, CASE: folder });
  return () => {
    process.umask(before.umask);
    process.chdir(before.cwd);
    setEnvironment(before.env);
  };
}

function removeFolder(folder: string): void {
  try {
    fs.rmSync(folder, { recursive: true });
  } catch {
    spawnSync('chmod', ['-R', 'u+rwX', folder]);
    fs.rmSync(folder, { recursive: true });
  }
}

function layOut(testCase: Case, folder: string): string {
  const write = (path: string, text: string): void => {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
  };
  const writeTrees = (kind: 'states' | 'pillar'): EncodedFields => {
    const roots: EncodedFields = {};
    for (const [env, files] of Object.entries(testCase[kind])) {
      const root = join(folder, kind, env);
      fs.mkdirSync(root, { recursive: true });
      for (const [path, text] of Object.entries(files)) write(join(root, path), text);
      roots[env] = [root];
    }
    return roots;
  };
  const config = {
    id: 'minion',
    user: userInfo().username,
    root_dir: join(folder, 'root'),
    file_client: 'local',
    enable_fqdns_grains: false,
    file_roots: writeTrees('states'),
    pillar_roots: writeTrees('pillar'),
    grains: testCase.grains,
    ...testCase.config,
  };
  const lines = Object.entries(config).map(([key, value]) => `${key}: ${flowYaml(value)}\n`);
  write(join(folder, 'config/minion'), lines.join(''));
  return join(folder, 'config');
}

/** Output goes to a file, since a server that the script starts would hold a pipe open. */
function runShell(flags: string, script: string): { status: number | null; output: string } {
  const folder = fs.mkdtempSync(join(tmpdir(), 'output-'));
  const fd = fs.openSync(join(folder, 'output'), 'a');
  const { status } = spawnSync('sh', [flags, script], { stdio: ['ignore', fd, fd], timeout: 240_000 });
  const output = fs.readFileSync(join(folder, 'output'), 'utf8');
  fs.closeSync(fd);
  fs.rmSync(folder, { recursive: true });
  return { status, output };
}

export function runSetup(script: string): void {
  const { status, output } = runShell('-ec', script);
  if (status !== 0) throw new Error(`Set-up failed with status ${status}:\n${script}\n${output}`);
}

function runProbe(script: string): string {
  const { status, output } = runShell('-c', script);
  return status === 0 ? output : `${output}[exit ${status}]`;
}

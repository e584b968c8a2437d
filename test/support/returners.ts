import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Counters, Logger } from '@brine/host';
import { addressToValue, type Feed, RETURNERS, type ReturnerName, resolveSettings } from '@brine/returners';
import { ship, WorkerPool } from '@brine/runtime';
import { type Dict, dict, dumpJson, type Fields, pack, parseJson } from '@brine/values';
import { type SaltRelease, saltBin } from './paths.ts';

const step = (id: string, run: number, fields: string) =>
  `"cmd_|-${id}_|-x_|-run": {"__id__": "${id}", "__sls__": "app", "__run_num__": ${run}, "duration": 250.5, ${fields}}`;

export const RESULTS = [
  `{"success": true, "return": {"text": "it's \\"é\\"; DROP TABLE jids; -- ? $1", "one": 1.0, "big": 12345678901234567890},
    "retcode": 0, "jid": "20260102030405000001", "fun": "test.arg", "fun_args": ["a", {"b": 1}], "id": "web"}`,
  `{"success": false, "retcode": 2, "jid": "20260102030405000002", "fun": "state.apply", "fun_args": [], "id": "db",
    "return": {${step('b', 1, '"result": false, "changes": {}')}, ${step('a', 0, '"result": true, "changes": {"x": 1}')}}}`,
].map((text) => parseJson(text) as Dict);
export const LOAD = dict({ jid: '20260102030405000001', fun: 'test.arg', arg: ['a'], tgt: '*', user: 'root' });
export const EVENT = { data: dict({ n: 1.5, text: "it's", _stamp: '2026-01-02T03:04:05' }), tag: "app/it's" };

/** The tables that a returner's documentation tells Salt's users to create. */
export function documentedSchema(release: SaltRelease, module: string) {
  const script = 'import sysconfig; print(sysconfig.get_path("purelib"))';
  return promisify(execFile)(join(saltBin(release), 'python'), ['-c', script]).then(({ stdout }) => {
    const [, text = ''] = readFileSync(join(stdout.trim(), `salt/returners/${module}.py`), 'utf8').split('"""');
    return text.match(/CREATE (?:TABLE|SEQUENCE|INDEX)[^;]*;/g)?.join('\n') ?? '';
  });
}

// The database drivers are Debian's.
const CALL_RETURNERS = `
import json, sys
sys.path.append("/usr/lib/python3/dist-packages")
import salt.config, salt.loader
config, calls = json.loads(sys.argv[1])
opts = {**salt.config.DEFAULT_MINION_OPTS, **config}
returners = salt.loader.returners(opts, {})
print(json.dumps([returners[name](*args) for name, *args in calls]))
`;

/** Drives returners as a daemon does, through a worker, and real Salt's with the same config. */
export class ReturnerBench {
  readonly folder = mkdtempSync(join(tmpdir(), 'returners-'));
  private readonly base = { id: 'web', cachedir: this.folder, keep_jobs_seconds: 3600 };
  private readonly pool = new WorkerPool({
    ...{ name: 'returner', program: 'returner-worker', maxWorkers: 1, maxQueued: 10, idleMs: 60_000 },
    ...{ log: new Logger(() => {}), counters: new Counters() },
  });

  async salt(release: SaltRelease, config: Fields, calls: Fields[string][]) {
    const own = { extension_modules: this.folder, grains: { id: 'web', localhost: 'host' } };
    const input = dumpJson(dict({ all: [{ ...this.base, ...own, ...config }, calls as never] }).get('all') ?? null);
    const python = join(saltBin(release), 'python');
    return JSON.parse((await promisify(execFile)(python, ['-c', CALL_RETURNERS, input])).stdout);
  }

  results(name: ReturnerName, config: Fields, results = RESULTS) {
    const entries = results.map((result) => ({ tag: 'result', at: Date.now(), body: pack(result, 'exact') }));
    return ship(this.pool, this.address(name, config), 'returns', entries);
  }

  events(name: ReturnerName, config: Fields, events = [EVENT], feed: Feed = 'events', at = Date.now()) {
    const body = (tag: string, data: Dict) => Buffer.concat([Buffer.from(`${tag}\n\n`), pack(data, 'event')]);
    const entries = events.map(({ tag, data }) => ({ tag, at, body: body(tag, data) }));
    return ship(this.pool, this.address(name, config), feed, entries);
  }

  load(name: ReturnerName, config: Fields) {
    return this.events(name, config, [{ tag: `salt/job/${LOAD.get('jid')}/publish`, data: LOAD }], 'loads');
  }

  async task(task: 'query' | 'prune', name: ReturnerName, config: Fields, fields: Fields) {
    const argument = addressToValue(this.address(name, config)).update(dict(fields));
    return JSON.parse(dumpJson(await this.pool.run({ name: task, argument })));
  }

  async close() {
    await this.pool.close('the test ended');
    rmSync(this.folder, { recursive: true });
  }

  private address(name: ReturnerName, config: Fields) {
    const opts = dict({ ...this.base, ...config });
    return { name, opts, grains: dict({ id: 'web', localhost: 'host' }), settings: resolveSettings({ name }, [opts]) };
  }
}

/** Settings, as the flat keys of a config file. */
export function configOf(name: ReturnerName, settings: Fields): Fields {
  const { prefix = name } = RETURNERS[name];
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [`${prefix}.${key}`, value]));
}

export const delivered = (done: number) => ({ done, rejections: [], fault: undefined });

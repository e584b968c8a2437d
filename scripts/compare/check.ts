import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '@brine/host';
import { Dict, dumpJson, parseJson } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { type Case, labelOf } from './cases.ts';

interface Finding {
  readonly kind: string;
  readonly file: string | null;
  readonly line: number | null;
  readonly cause: string;
}

type Report = Record<'errors' | 'warnings' | 'unjudged', Finding[]> & { readonly states: number };

function run(command: string, args: readonly string[]): string {
  const path = join(import.meta.dirname, '../../bin', command);
  const { stdout, stderr } = spawnSync(path, [...args, '--out=json'], { encoding: 'utf8' });
  if (!stdout.startsWith('{')) throw new UserError(`${command} failed: ${stdout}${stderr}`);
  return stdout;
}

function checkCase({ formula, sls, pillar, grains }: Case, hostGrains: Dict, folder: string): Report {
  for (const name of ['grains', 'pillar']) mkdirSync(join(folder, name), { recursive: true });
  const own = loadYaml(grains);
  writeFileSync(join(folder, 'grains/minion.json'), dumpJson(hostGrains.copy().update(own instanceof Dict ? own : [])));
  const isTree = pillar !== undefined && statSync(pillar).isDirectory();
  if (pillar && !isTree) {
    copyFileSync(pillar, join(folder, 'pillar/case.sls'));
    writeFileSync(join(folder, 'pillar/top.sls'), "base:\n  '*': [case]\n");
  }
  const roots = [`file_root=${formula}`, `pillar_root=${isTree ? pillar : join(folder, 'pillar')}`];
  return JSON.parse(run('salt-run', ['state.check', `grains=${join(folder, 'grains')}`, ...roots, `sls=${sls}`]));
}

/** Runs `state.check` on each case, for a minion with this host's grains, and prints what it finds. */
export function checkCases(cases: readonly Case[], verbose: boolean): void {
  const scratch = mkdtempSync(join(tmpdir(), 'brine-compare-'));
  try {
    writeFileSync(join(scratch, 'minion'), `id: minion\nroot_dir: ${scratch}\nuser: '${process.geteuid?.()}'\n`);
    const hostGrains = (parseJson(run('salt-call', ['-c', scratch, '--local', 'grains.items'])) as Dict).get('local');
    const reports = cases.map((each, index) => {
      const report = checkCase(each, hostGrains as Dict, join(scratch, String(index)));
      console.log(`${report.errors.length > 0 ? 'ERRORS' : 'no error'}: ${labelOf(each)}, ${report.states} states`);
      for (const part of verbose ? (['errors', 'warnings', 'unjudged'] as const) : (['errors'] as const)) {
        for (const { kind, file, line, cause } of report[part]) {
          console.log(`  ${part} (${kind}) ${file}:${line}: ${cause.replaceAll('\n', '\n    ')}`);
        }
      }
      return report;
    });
    const having = (part: 'errors' | 'warnings' | 'unjudged'): number =>
      reports.filter((one) => one[part].length).length;
    const states = reports.reduce((sum, report) => sum + report.states, 0);
    console.log(
      `\nOf ${cases.length} cases with ${states} states, ${having('errors')} have errors, ${having('warnings')} warnings, and ${having('unjudged')} something that is not judged.`,
    );
    if (having('errors') > 0) process.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

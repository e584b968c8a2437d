import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { defaultOptions, type Survey, surveyConfig } from '@brine/config';
import { CommandError, param } from '@brine/plugin';
import { Dict, listAt, str, textAt } from '@brine/values';
import { type AnyRunner, defineRunner } from '../context.ts';
import { Findings, type Use } from './findings.ts';
import { type BuiltIn, Judge } from './judge.ts';
import { definedNames, pythonUses } from './scan-python.ts';
import { declaredStates, renderersOf, templateCalls } from './scan-sls.ts';
import { type TreeFile, treeFiles } from './trees.ts';

/** The folders of a state tree that Salt syncs as extensions. */
const SALT_FOLDERS =
  `auth beacons cache clouds engines executors fileserver grains log_handlers matchers modules netapi output
  pillar proxy queues renderers resources returners roster runners sdb serializers states thorium tokens tops utils wheel
  wrapper`.split(/\s+/);

/** The packages of Salt's from which whole modules are imported. */
const PACKAGES = /^salt(?:\.(?:ext|modules|states|runners|returners|renderers|serializers|pillar|utils))?$/;

const namesOf = (all: readonly AnyRunner[]): string[] => all.flatMap(({ name, aliases = [] }) => [name, ...aliases]);

/** `catalog` gives the runners and the wheel functions, which include this one. */
export function checkRunner(catalog: Record<'runner' | 'wheel', () => readonly AnyRunner[]>): AnyRunner {
  return defineRunner({
    name: 'migrate.check',
    doc: "Reads an installation's configuration and trees, without changing or running anything, and says whether each option, state, function, renderer and import is native, needs Python, or is unsupported. Of git remotes it reads the environment `saltenv`. At most `places` files and lines are shown for each, or all with 0.",
    params: { config_dir: param.text(null), saltenv: param.text('base'), places: param.integer(3) },
    run(context, args) {
      const folder = resolve(args.config_dir ?? dirname(textAt(context.opts, 'conf_file') ?? ''));
      const surveys = (['master', 'minion'] as const).flatMap((role) => surveyConfig(role, folder) ?? []);
      if (surveys.length === 0) throw new CommandError(`${folder} holds no configuration of a master or a minion`);
      const scratch = mkdtempSync(join(tmpdir(), 'brine-check-'));
      try {
        // With the defaults, and so with no extension, whose loading would run it.
        const { functions, states } = context.masterMinion(defaultOptions('minion').set('extension_modules', scratch));
        const builtIn = {
          function: functions.names(),
          state: states.names(),
          runner: namesOf(catalog.runner()),
          wheel: namesOf(catalog.wheel()),
        };
        const findings = check(surveys, builtIn, scratch, args.saltenv);
        if (findings.count('unsupported') > 0) context.flagProblem();
        return findings.report(Math.max(0, args.places));
      } finally {
        rmSync(scratch, { recursive: true, force: true });
      }
    },
  });
}

function check(surveys: readonly Survey[], builtIn: BuiltIn, scratch: string, saltenv: string): Findings {
  const [findings, judge] = [new Findings(), new Judge(builtIn)];
  const uses: (Use & { file: string })[] = [];
  for (const { opts } of surveys) {
    for (const file of treeFiles(opts.set('cachedir', scratch), saltenv, findings)) {
      uses.push(...usesIn(file, judge).map((use) => ({ ...use, file: file.shown })));
    }
  }
  for (const { kind, name, file, line } of uses) findings.add(kind, name, judge.of(kind, name), `${file}:${line}`);
  for (const survey of surveys) checkOptions(survey, judge, findings);
  return findings;
}

function checkOptions({ opts, settings }: Survey, judge: Judge, findings: Findings): void {
  for (const { name, place, isRefused, note } of settings) {
    findings.add('option', name, { verdict: isRefused ? 'unsupported' : 'native', note }, place);
    const sources = name === 'ext_pillar' ? (listAt(opts, name) ?? []) : [];
    for (const source of sources.flatMap((entry) => (entry instanceof Dict ? entry.keys().map(str) : []))) {
      findings.add('option', `ext_pillar: ${source}`, judge.ofPillarSource(source), place);
    }
    const renderers = name === 'renderer' ? renderersOf(`#!${textAt(opts, name)}`) : [];
    for (const renderer of renderers) findings.add('renderer', renderer, judge.of('renderer', renderer), place);
  }
}

function usesIn({ path, shown, text, isPillar }: TreeFile, judge: Judge): Use[] {
  const inPython = (): Use[] => pythonUses(text, (name) => !PACKAGES.test(name));
  const [, folder = '', ending] = /^_(\w+)\/.*\.(py|c?js)$/.exec(path) ?? [];
  if (!isPillar && SALT_FOLDERS.includes(folder)) {
    judge.learn(folder, ending === 'py' ? definedNames(path, text) : [basename(path, `.${ending}`)], shown);
    return [{ kind: 'extension', name: path, line: 1 }, ...(ending === 'py' ? inPython() : [])];
  }
  if (!path.endsWith('.sls')) return templateCalls(text);
  const renderers = renderersOf(text);
  const pipe = renderers.map((name): Use => ({ kind: 'renderer', name, line: 1 }));
  if (renderers.some((name) => name.startsWith('py'))) return [...pipe, ...inPython()];
  const declares = !isPillar && basename(path) !== 'top.sls';
  return [...pipe, ...templateCalls(text), ...(declares ? declaredStates(text) : [])];
}

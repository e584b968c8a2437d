import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SourceError } from '@brine/values';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../../test/support/paths.ts';
import { minionWith } from './minion.ts';

const fixture = (name) => readFileSync(join(ROOT, 'fixtures/render', name), 'utf8');

function replay(newJob, { template, expected }) {
  const render = () => newJob().renderer.renderData({ source: template, saltenv: 'base' }, 'jinja').data;
  if (expected === null) expect(render).toThrow(SourceError);
  else expect(render()).toBe(expected);
}

describe('the language, as Salt configures it', () => {
  const { files, context, cases } = JSON.parse(fixture('language.json'));
  const newJob = minionWith({ files, ...context });
  for (const each of cases) test(each.name, () => replay(newJob, each));
});

describe("Salt's filters, tests, tags and globals", () => {
  const cases = JSON.parse(fixture('expressions.recorded.json'));
  const trap = { trap: '{{ 6 * 7 }}' };
  const newJob = minionWith({ grains: trap, pillar: trap });
  for (const each of cases) test(each.template, () => replay(newJob, each));

  test('every line has been recorded', () => {
    const lines = fixture('expressions.txt').match(/^[^#\n].*/gm);
    const templates = lines
      .map((line) => line.replace(/^3006: /, ''))
      .map((line) => (line.startsWith('{%') ? line : `{{ ${line} }}`));
    expect(cases.map((each) => each.template).sort()).toEqual(templates.sort());
  });
});

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { dict } from '@brine/values';
import { expect, test } from 'vitest';
import { minionWith } from '../../packages/render/test/minion.ts';
import { saltBin } from '../support/paths.ts';

const LIST_NAMES = `
import json, jinja2, salt.minion, salt.utils.templates
@jinja2.pass_environment
def names(env):
    return json.dumps({"filters": list(env.filters), "tests": list(env.tests), "globals": list(env.globals)})
print(salt.utils.templates.render_jinja_tmpl("{{ names() }}", {"opts": {}, "saltenv": None, "names": names}))
`;

const MISSING = `{{ filters | reject('filter') | list + tests | reject('test') | list
  + globals | reject('in', show_full_context()) | list }}`;

const newJob = minionWith({});

test.each(['3008', '3006'])('Brine has every filter, test and global of Salt %s', (release) => {
  const names = JSON.parse(
    execFileSync(join(saltBin(release), 'python'), ['-W', 'ignore', '-c', LIST_NAMES]).toString(),
  );
  expect(names.filters).toContain('regex_replace');
  const request = { source: MISSING, saltenv: 'base', variables: dict(names) };
  expect(newJob().renderer.renderText(request, 'jinja')).toBe("['names']");
});

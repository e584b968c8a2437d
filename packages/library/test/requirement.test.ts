import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { accepts, parseRequirement } from '../src/languages/requirement.ts';

const recorded = JSON.parse(readFileSync(new URL('../../../fixtures/python-versions.json', import.meta.url), 'utf8'));

test.each(Object.entries(recorded.accepted))('demo%s accepts %s', (specifiers, accepted) => {
  const requirement = parseRequirement(`demo${specifiers}`);
  const versions = recorded.versions.split(' ').filter((version) => accepts(requirement, version));
  expect(versions.join(' ')).toBe(accepted);
});

test.each([
  ['Zope.Interface[test] (>=5) ; python_version > "3"', 'zope-interface'],
  ['demo @ https://example.com/demo.zip', 'demo'],
  ['/srv/my_demo-1.0-py3-none-any.whl', 'my-demo'],
  ['git+https://example.com/demo.git@v1#egg=Demo', 'demo'],
  ['git+ssh://git@example.com/demo.git', undefined],
  ['demo-1.0.tar.gz', undefined],
])('%s names %s', (text, name) => {
  expect(parseRequirement(text).name).toBe(name);
});

import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dict, dumpJson } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import { commit } from '../../../test/support/git.ts';
import { atRevision } from '../src/check/revisions.ts';

it('moves stack and file_tree to a revision too, and keeps what git ignores', () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'brine-check-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const [repository, into] = [join(folder, 'repo'), join(folder, 'old')];
  commit(repository, { '.gitignore': 'secret*\n', 'pillar/top.sls': '', 'stack/s.cfg': 'old' });
  mkdirSync(join(repository, 'pillar/secrets'));
  const edits = { 'stack/s.cfg': 'new', 'pillar/secret.sls': 'a', 'pillar/secrets/b.sls': 'b', 'pillar/new.sls': '' };
  for (const [path, text] of Object.entries(edits)) writeFileSync(join(repository, path), text);
  const sources = (root: string) => [
    { stack: `${root}/stack/s.cfg` },
    { file_tree: { root_dir: `${root}/tree` } },
    { cmd_yaml: `${repository}/script` },
  ];
  const opts = dict({ pillar_roots: { base: [`${repository}/pillar`] }, ext_pillar: sources(repository) });

  expect(JSON.parse(dumpJson(atRevision(opts, repository, 'HEAD', into))).ext_pillar).toEqual(sources(into));
  expect(JSON.parse(dumpJson(opts)).ext_pillar).toEqual(sources(repository));
  const read = (path: string) => existsSync(join(into, path)) && readFileSync(join(into, path), 'utf8');
  expect(Object.keys(edits).map(read)).toEqual(['old', 'a', 'b', false]);
});

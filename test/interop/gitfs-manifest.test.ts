import { readFileSync } from 'node:fs';
import { defaultOptions } from '@brine/config';
import { FileServer, remoteFileClient } from '@brine/fileserver';
import { Dict, dict } from '@brine/values';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Gitfs } from '../../packages/fileserver/src/git/gitfs.ts';
import { scratch } from '../../packages/fileserver/test/scratch.ts';
import { commit } from '../support/git.ts';

it('answers a manifest from the revision of gitfs that the run began with', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const { top } = scratch('mkdir -p minion/files/base; touch minion/files/base/a minion/files/base/b');
  const gitfs = { fileserver_backend: ['gitfs'], gitfs_remotes: [`file://${top}/repository`] };
  const opts = defaultOptions('master').update(dict({ ...gitfs, cachedir: `${top}/master` }));
  const [server, asked] = [new FileServer(opts), [] as string[]];
  const request = (command: string, load = new Dict()) => {
    asked.push(command);
    return server.handle(command, load);
  };
  const runs = ['1', '2'].map((version) => {
    commit(`${top}/repository`, { a: `a${version}`, b: `b${version}` });
    new Gitfs(opts).fetch();
    const client = remoteFileClient({ request }, dict({ cachedir: `${top}/minion` }));
    return client.pinned(server.pin()).remembering?.(true);
  });
  const read = runs.flatMap((run) => ['a', 'b'].map((path) => readFileSync(run?.fetch(path, 'base') ?? '', 'utf8')));
  expect(read).toEqual(['a1', 'b1', 'a2', 'b2']);
  expect(asked.filter((command) => command !== '_serve_file')).toEqual(Array(2).fill('brine_file_manifest'));
});

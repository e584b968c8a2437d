import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dict } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import { JobJournal } from '../src/durable/journal.ts';

it('knows a job by its stub alone, as on a full disk', () => {
  const cachedir = mkdtempSync(join(tmpdir(), 'journal-'));
  onTestFinished(() => rmSync(cachedir, { recursive: true }));
  mkdirSync(join(cachedir, 'journal'));
  const [journal, jid] = [new JobJournal(dict({ cachedir })), '20260101000000000000'];
  journal.addStub(jid, dict({ jid, fun: 'cmd.run', arg: ['rm -r /var/tmp/big'] }));
  journal.sweep();
  expect([journal.jids(), journal.read(jid)?.publication.get('fun')]).toEqual([[jid], 'cmd.run']);
  expect([journal.isClaimed(jid), journal.claim(jid), journal.isClaimed(jid)]).toEqual([false, true, true]);
  journal.remove(jid);
  expect([journal.claim(jid), readdirSync(join(cachedir, 'journal'))]).toEqual([false, []]);
});

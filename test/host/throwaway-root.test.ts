import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../support/paths.ts';

function commandLineOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

it('leaves no file, name, mount or process behind, and passes on the exit status', () => {
  const mark = `brine-${process.pid}`;
  const script = `touch /etc/${mark}; hostname ${mark}; mount -t tmpfs ${mark} /mnt; sleep 1000.${process.pid} & exit 7`;
  const { status, stderr } = spawnSync(join(ROOT, 'test/support/throwaway-root'), ['sh', '-ec', script]);
  expect([status, stderr.toString()]).toEqual([7, '']);
  expect(existsSync(`/etc/${mark}`)).toBe(false);
  expect(hostname()).not.toBe(mark);
  expect(readFileSync('/proc/mounts', 'utf8')).not.toContain(mark);
  expect(readdirSync('/proc').map(commandLineOf).join()).not.toContain(`1000.${process.pid}`);
});

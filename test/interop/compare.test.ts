import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { ROOT } from '../support/paths.ts';

function compare(...options: string[]) {
  const args = ['tsx', 'scripts/compare.ts', 'fixtures/compare', ...options];
  return spawnSync('npx', args, { cwd: ROOT, encoding: 'utf8' });
}

test('the comparison masks a random number, and reports a planted difference', () => {
  const { status, stdout, stderr } = compare();
  expect(stderr).toBe('');
  expect(stdout).toContain('matches 3008: demo-formula demo (pillar.example)');
  expect(stdout).toContain('DIFFERS from 3008: demo-formula demo.planted (pillar.example)');
  expect(stdout).toMatch(/-\s+engine: "salt"\n\s+\+\s+engine: "brine"/);
  expect(stdout).toMatch(/hello world on 443\n\s+-secret \d+ for salt\n\s+\+secret \d+ for brine/);
  expect(stdout).toContain('1 of 2 cases match');
  expect(status).toBe(1);
});

test('applying reports the file that differs', () => {
  const { status, stdout } = compare('--apply', '--only', 'planted');
  expect(stdout).toMatch(/file \/etc\/planted.conf\n\s+file 644 0:0\n.*\n\s+-secret \d+ for salt/);
  expect(status).toBe(1);
});

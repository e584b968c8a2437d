import { execFileSync } from 'node:child_process';

/** Suites that run the commands get bundles of the current source. */
export function setup() {
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
}

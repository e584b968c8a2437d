import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The built program of this name, whether this code runs from a bundle or from source. */
export function bundlePath(name: string): string {
  for (let folder = __dirname; folder !== '/'; folder = dirname(folder)) {
    const path = join(folder, 'dist', `${name}.cjs`);
    if (existsSync(path)) return path;
  }
  throw new Error(`dist/${name}.cjs is missing. Run: npm run build`);
}

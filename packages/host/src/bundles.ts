import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The built program of this name, whether this code runs from a bundle or from source. */
export function bundlePath(name: string): string {
  return builtPath(`${name}.cjs`);
}

export function builtPath(file: string): string {
  for (let folder = __dirname; folder !== '/'; folder = dirname(folder)) {
    const path = join(folder, 'dist', file);
    if (existsSync(path)) return path;
  }
  throw new Error(`dist/${file} is missing. Run: npm run build`);
}

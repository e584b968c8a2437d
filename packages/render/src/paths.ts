import { posix } from 'node:path';

/** Salt's `path.join`: a later part cannot start again from the root, or climb out of the parts before it. */
export function joinPath([root, ...parts]: readonly string[]): string {
  if (root === undefined) return '';
  const below = parts.map((part) =>
    posix
      .normalize(part)
      .replaceAll('\\', '/')
      .replace(/^\/*(?:\.\.(?:\/|$))*/, ''),
  );
  // POSIX lets exactly two leading slashes mean something, so Python keeps them.
  const lead = /^\/\/(?!\/)/.test(root) ? '/' : '';
  return lead + posix.join(root || '.', ...below).replace(/(?<=.)\/$/, '');
}

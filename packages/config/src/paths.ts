import { basename, dirname, join, resolve } from 'node:path';
import { isInside } from '@brine/host';
import { type Dict, textAt, textsAt } from '@brine/values';
import { type Role, words } from './options.ts';

const UNDER_ROOT = `
  pki_dir cachedir sock_dir extension_modules pidfile log_file key_logfile token_dir syndic_dir sqlite_queue_dir
  ssh_log_file autosign_file autoreject_file autosign_grains_dir`;

/** Derives the paths that depend on other options, then moves them all under `root_dir`, where Salt has them. */
export function derivePaths(opts: Dict, role: Role): void {
  const path = (key: string): string => textAt(opts, key) ?? '';
  if (role === 'minion') appendMinionId(opts);
  // Socket paths are short by law. Salt's own commands look here in the same case.
  if (path('sock_dir').length > path('cachedir').length + 10) {
    opts.set('sock_dir', join(path('cachedir'), '.salt-unix'));
  }
  if (role === 'master') {
    opts.set('token_dir', join(path('cachedir'), 'tokens'));
    opts.set('syndic_dir', join(path('cachedir'), 'syndics'));
  }
  if (path('extension_modules') === '') opts.set('extension_modules', join(path('cachedir'), 'extmods'));
  if (textsAt(opts, 'utils_dirs').length === 0) opts.set('utils_dirs', [join(path('extension_modules'), 'utils')]);

  const root = resolve(path('root_dir'));
  opts.set('root_dir', root);
  for (const key of words(UNDER_ROOT)) {
    const given = path(key);
    if (given !== '' && !(given.startsWith('/') && isInside(root, given))) opts.set(key, join(root, given));
  }
}

function appendMinionId(opts: Dict): void {
  const id = textAt(opts, 'id') ?? '';
  for (const key of textsAt(opts, 'append_minionid_config_dirs')) {
    const path = textAt(opts, key) ?? '';
    if (key === 'pidfile') opts.set(key, join(dirname(path), 'salt', id, basename(path)));
    else if (['pki_dir', 'cachedir', 'extension_modules'].includes(key)) opts.set(key, join(path, id));
  }
}

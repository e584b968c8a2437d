import { dirname, join } from 'node:path';
import { bundlePath, OptionError, which } from '@brine/host';
import { type Dict, textAt } from '@brine/values';
import type { Backend } from './backend.ts';
import { askHelper } from './helper.ts';

/** The last is the one that Salt's own packages bring. */
const PYTHONS = ['/usr/bin/python3', 'python3', '/usr/libexec/platform-python', '/opt/saltstack/salt/bin/python3'];

/** Each check has a process of its own, so a slow or crashing PAM module costs the master nothing. */
export function pamBackend(opts: Dict): Backend {
  const chosen = textAt(opts, 'auth.pam.python');
  const python = (chosen ? [chosen] : PYTHONS).map((name) => which(name)).find(Boolean);
  if (!python)
    throw new OptionError(
      ['external_auth', 'pam'],
      "external_auth: pam needs Python 3. Install it, or name it in 'auth.pam.python'",
    );
  const service = textAt(opts, 'auth.pam.service') ?? 'login';
  const script = join(dirname(bundlePath('salt-master')), 'pam_check.py');
  return async (username, password) => {
    const answer = await askHelper(python, ['-I', '-S', script], JSON.stringify({ service, username, password }));
    return (JSON.parse(answer) as string[] | null) ?? undefined;
  };
}

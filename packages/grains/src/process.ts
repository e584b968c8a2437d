import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { findGroup, findUser, which } from '@brine/host';
import { type Dict, type Fields, textAt } from '@brine/values';
import { attempt } from './probe.ts';
import { BRINE_VERSION, SALT_VERSION, SALT_VERSION_INFO } from './version.ts';

/** Grains about the minion itself rather than its host. */
export function minionGrains(opts: Dict): Fields {
  const id = textAt(opts, 'id') ?? '';
  const [uid, gid] = [process.geteuid?.() ?? 0, process.getegid?.() ?? 0];
  const path = process.env.PATH?.trim() ?? '';
  return {
    id,
    server_id: createHash('sha256').update(id).digest().readUInt32BE(28) % 2 ** 31,
    master: opts.get('master') ?? '',
    append_domain: opts.get('append_domain'),
    cwd: attempt(() => process.cwd()),
    path,
    systempath: path.split(':'),
    shell: process.env.SHELL ?? '/bin/sh',
    username: findUser(uid)?.name ?? String(uid),
    groupname: findGroup(gid)?.name ?? '',
    pid: process.pid,
    uid,
    gid,
    saltversion: SALT_VERSION,
    saltversioninfo: [...SALT_VERSION_INFO],
    brineversion: BRINE_VERSION,
    ...pythonGrains(),
  };
}

/** The Python whose expressions templates follow. */
const TEMPLATE_PYTHON_MINOR = 11;

/** Trees read these to choose package names, so they describe the host's Python, judged by its file name. */
function pythonGrains(): Fields {
  const executable = ['/usr/bin/python3', 'python3'].map((name) => which(name)).find(Boolean);
  const minor = executable && /python3\.(\d+)$/.exec(attempt(() => realpathSync(executable)) ?? '')?.[1];
  return {
    pythonexecutable: executable,
    pythonpath: [],
    pythonversion: [3, Number(minor ?? TEMPLATE_PYTHON_MINOR), 0, 'final', 0],
  };
}

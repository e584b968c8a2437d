import { join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { writeFileAtomic } from '@brine/host';
import type { RemoteSettings } from './settings.ts';

/** How to reach a remote. */
export interface Access {
  /** Holds no credentials. */
  readonly url: string;
  readonly login: { readonly user: string; readonly password: string } | undefined;
  readonly privkey: string;
  readonly passphrase: string;
  readonly sslVerify: boolean;
  readonly proxy: string;
}

/** A token may have a slash that nobody has encoded. What follows a host's colon is a port, so that is no path. */
const WEB_CREDENTIALS = /^(https?:\/\/)([^/]*|[^/:@[]*:(?!\d*\/)[^@]*)@/i;
/** A transfer that stalls for this long is given up. */
const STALL_SECONDS = 60;

export function withoutCredentials(url: string): string {
  return url.replace(WEB_CREDENTIALS, '$1').replace(/^(\w+:\/\/[^/:@]*):[^/]*@/, '$1@');
}

export function readAccess(written: string, settings: RemoteSettings): Access {
  const [, scheme = ''] = /^(https?):\/\//i.exec(written) ?? [];
  const [urlUser = '', urlPassword] =
    WEB_CREDENTIALS.exec(written)?.[2]
      ?.split(/:(.*)/s)
      .map((part) => percentDecode(part)) ?? [];
  const user = urlUser || settings.text('user');
  const password = urlPassword ?? settings.text('password');
  if (scheme.toLowerCase() === 'http' && urlPassword === undefined && password && !settings.flag('insecure_auth')) {
    settings.fail('its password would travel unencrypted. Use https, or set insecure_auth');
  }
  if (scheme && password && !user) settings.fail('it has a password, but no user');
  if (/[\n\0]/.test(user + password)) settings.fail('its user or password has more than one line');
  return {
    url: withoutCredentials(written),
    login: scheme && user ? { user, password } : undefined,
    privkey: settings.text('privkey'),
    passphrase: settings.text('passphrase'),
    sslVerify: settings.flag('ssl_verify'),
    proxy: settings.text('proxy'),
  };
}

const LOGIN_HELPER = `!f() { [ "$1" != get ] || printf 'username=%s\\npassword=%s\\n' "$BRINE_GIT_USER" "$BRINE_GIT_PASSWORD"; }; f`;
/** It answers once, and never a question about a host's key. */
const ASKPASS = `#!/bin/sh\ncase $1 in 'Enter passphrase'*) printf '%s\\n' "$BRINE_GIT_PASSPHRASE" ;; *) exit 1 ;; esac\n`;

/**
 * Git's settings and environment for a fetch. Secrets go through the environment alone, which other users cannot
 * read, and never into arguments or files. `folder` may take a helper script.
 */
export function accessSettings(access: Access, folder: string): { config: string[]; env: NodeJS.ProcessEnv } {
  const { url, login, privkey, passphrase, proxy } = access;
  const config = ['http.lowSpeedLimit=1', `http.lowSpeedTime=${STALL_SECONDS}`, `http.sslVerify=${access.sslVerify}`];
  const env: NodeJS.ProcessEnv = { GIT_TERMINAL_PROMPT: '0' };
  if (proxy) Object.assign(env, { http_proxy: proxy, https_proxy: proxy, no_proxy: '', NO_PROXY: '' });
  if (login) {
    // Other helpers would store the password. Ours is for this host alone, wherever a redirect leads.
    config.push('credential.helper=', `credential.${/^\w+:\/\/[^/]*/.exec(url)?.[0]}.helper=${LOGIN_HELPER}`);
    Object.assign(env, { BRINE_GIT_USER: login.user, BRINE_GIT_PASSWORD: login.password });
  }
  if (privkey) {
    const ssh = process.env.GIT_SSH_COMMAND ?? 'ssh';
    const options = ['IdentitiesOnly=yes', 'PreferredAuthentications=publickey', `ConnectTimeout=${STALL_SECONDS}`];
    env.GIT_SSH_COMMAND = `${ssh} -i "$BRINE_GIT_KEY" -o ${options.join(' -o ')}`;
    env.BRINE_GIT_KEY = privkey;
  }
  if (privkey && passphrase) {
    const askpass = join(folder, 'askpass');
    writeFileAtomic(askpass, ASKPASS, { mode: 0o700, durable: false });
    // OpenSSH before 8.4 uses the script only where there is a display.
    Object.assign(env, { SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force', DISPLAY: 'none' });
    env.BRINE_GIT_PASSPHRASE = passphrase;
  }
  return { config, env };
}

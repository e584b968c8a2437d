import { errorMessage } from '@brine/host';
import { hideStorePassword, isClusterId } from '@brine/store';
import { type Dict, numberAt, textAt, truthy } from '@brine/values';
import type { ConfigFiles } from './files.ts';

/** Three heartbeats. */
const LEAST_TIMEOUT_SECONDS = 3;

/** The options that make a cluster of Salt's kind, and what to do without each. Its tuning options only warn. */
const SALT_CLUSTER_OPTIONS: Readonly<Record<string, string>> = {
  cluster_peers: "Masters find each other in PostgreSQL: give them all the same 'cluster_id' and 'store_url'",
  cluster_pki_dir:
    "Minions' keys are shared through 'store_url'. Copy that folder's cluster.pem and cluster.pub to each master's " +
    "'pki_dir' as master.pem and master.pub, and its minions* folders to one of them",
  cluster_key_pass: "Give the passphrase of the shared master.pem as 'key_pass'",
  cluster_secret: "A master may join if it has the shared master.pem and can reach 'store_url'",
  cluster_pub_fingerprint: 'A master whose master.pem is not the shared one refuses to join',
  cluster_isolated_filesystem: "Masters that have the same 'cluster_id' and 'store_url' share no file system",
};

function refuseSaltCluster(opts: Dict, files: ConfigFiles): void {
  for (const [name, advice] of Object.entries(SALT_CLUSTER_OPTIONS)) {
    if (!truthy(opts.get(name))) continue;
    throw files.fault(
      name,
      `Remove the option '${name}', which is for Salt's kind of cluster. ${advice}. See docs/scaling.md`,
    );
  }
}

/** Checks `store_url` and `cluster_id`, and takes the URL's password out of the options. */
export function checkCluster(opts: Dict, files: ConfigFiles): void {
  const [url, id] = [textAt(opts, 'store_url'), textAt(opts, 'cluster_id')];
  refuseSaltCluster(opts, files);
  if (!url && !id) return;
  if ((numberAt(opts, 'cluster_timeout') ?? 0) < LEAST_TIMEOUT_SECONDS) {
    throw files.fault(
      'cluster_timeout',
      `The option 'cluster_timeout' must be ${LEAST_TIMEOUT_SECONDS} seconds or more`,
    );
  }
  if (!url) throw files.fault('cluster_id', "The option 'cluster_id' needs 'store_url': a cluster shares a PostgreSQL");
  if (!id) throw files.fault('store_url', "The option 'store_url' needs 'cluster_id', even for one master");
  if (!isClusterId(id)) {
    throw files.fault('cluster_id', "The option 'cluster_id' must be up to 56 letters, digits, '_', '-' and '.'");
  }
  try {
    opts.set('store_url', hideStorePassword(url));
  } catch (error) {
    throw files.fault('store_url', `The option 'store_url' ${errorMessage(error)}`);
  }
}

import { errorMessage } from '@brine/host';
import { hideStorePassword, isClusterId } from '@brine/store';
import { type Dict, textAt } from '@brine/values';
import type { ConfigFiles } from './files.ts';

/** Checks `store_url` and `cluster_id`, and takes the URL's password out of the options. */
export function checkCluster(opts: Dict, files: ConfigFiles): void {
  const [url, id] = [textAt(opts, 'store_url'), textAt(opts, 'cluster_id')];
  if (!url && !id) return;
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

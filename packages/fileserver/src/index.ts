export { cachePath, prepareCachePath } from './cache.ts';
export { hashFile } from './hashes.ts';
export { localFileClient } from './local-client.ts';
export { receiveFile } from './receive.ts';
export { remoteFileClient } from './remote-client.ts';
export { FILE_COMMANDS, FileServer } from './server.ts';
export { findSls, listSls, type SlsFile } from './sls.ts';
export { type SyncRequest, syncExtensions } from './sync.ts';
export { parseSaltUrl, type SaltUrl } from './url.ts';

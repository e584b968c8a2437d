import type { Subject } from '../subject.ts';
import * as cache from './cache.ts';
import { getDir, getFile } from './get.ts';
import * as list from './list.ts';
import { push, pushDir } from './push.ts';
import { recv, recvChunked } from './receive.ts';
import { getFileStr, getTemplate, getUrl } from './url.ts';

export const cpSubject: Subject = {
  functions: [
    ...Object.values(cache),
    ...Object.values(list),
    getDir,
    getFile,
    getFileStr,
    getTemplate,
    getUrl,
    push,
    pushDir,
    recv,
    recvChunked,
  ],
};

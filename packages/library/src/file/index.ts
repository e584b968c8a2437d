import type { Subject } from '../subject.ts';
import { appendState, prependState } from './edit/append.ts';
import { blockreplaceFunction, blockreplaceState } from './edit/blockreplace.ts';
import { commentFunctions, commentState, uncommentState } from './edit/comment.ts';
import { keyvalue } from './edit/keyvalue.ts';
import { lineFunction, lineState } from './edit/line.ts';
import { patchFunction, patchState } from './edit/patch.ts';
import { replaceFunction, replaceState, search } from './edit/replace.ts';
import { backupFunctions } from './functions/backups.ts';
import { entryFunctions } from './functions/entries.ts';
import { find } from './functions/find.ts';
import { hashFunctions } from './functions/hashes.ts';
import { inspectFunctions } from './functions/inspect.ts';
import { manageFunctions } from './functions/manage.ts';
import { nameFunctions } from './functions/names.ts';
import { mknodState, nodeFunctions } from './functions/nodes.ts';
import { ownershipFunctions } from './functions/ownership.ts';
import { textFunctions } from './functions/text.ts';
import { accumulated } from './states/accumulated.ts';
import { cached, notCached } from './states/cached.ts';
import { copy, rename } from './states/copy.ts';
import { decode } from './states/decode.ts';
import { directory } from './states/directory.ts';
import { hardlink, symlink } from './states/links.ts';
import { managed } from './states/managed.ts';
import { absent, existsState, missing, touch } from './states/presence.ts';
import { recurse } from './states/recurse.ts';
import { retentionSchedule } from './states/retention.ts';
import { serialize } from './states/serialize.ts';
import { pruned, tidied } from './states/tidied.ts';

export const fileSubject: Subject = {
  functions: [
    ...backupFunctions,
    ...commentFunctions,
    ...entryFunctions,
    ...hashFunctions,
    ...inspectFunctions,
    ...manageFunctions,
    ...nameFunctions,
    ...nodeFunctions,
    ...ownershipFunctions,
    ...textFunctions,
    find,
    blockreplaceFunction,
    lineFunction,
    patchFunction,
    replaceFunction,
    search,
  ],
  states: [
    absent,
    accumulated,
    appendState,
    blockreplaceState,
    cached,
    commentState,
    copy,
    decode,
    directory,
    existsState,
    hardlink,
    keyvalue,
    lineState,
    managed,
    missing,
    mknodState,
    notCached,
    patchState,
    prependState,
    pruned,
    recurse,
    rename,
    replaceState,
    retentionSchedule,
    serialize,
    symlink,
    tidied,
    touch,
    uncommentState,
  ],
};

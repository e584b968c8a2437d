import { defineFunction, param } from '@brine/plugin';
import { str } from '@brine/values';
import { baseName, dirName, joinPath, normalizePath } from '../paths.ts';

const params = { path: param.text() };

/** Functions on the text of a path, which never look at the disk. */
export const nameFunctions = [
  defineFunction({
    name: 'file.basename',
    doc: 'What follows the last slash of a path.',
    params,
    run: (_, { path }) => baseName(path),
  }),
  defineFunction({
    name: 'file.dirname',
    doc: 'What precedes the last slash of a path.',
    params,
    run: (_, { path }) => dirName(path),
  }),
  defineFunction({
    name: 'file.normpath',
    doc: 'A path without doubled slashes, `.` and `..`.',
    params,
    run: (_, { path }) => normalizePath(path),
  }),
  defineFunction({ name: 'file.pardir', doc: 'The name of the parent folder: `..`.', params: {}, run: () => '..' }),
  defineFunction({
    name: 'file.join',
    doc: 'Joins the parts of a path. An absolute part discards those before it.',
    params: { args: param.rest() },
    run: (_, { args }) => joinPath('', ...args.map(str)),
  }),
];

import { print } from '../command/streams.ts';
import { complete } from '../complete/candidates.ts';

const [command = '', line = ''] = process.argv.slice(2);
print(complete(command, line).join('\n'));

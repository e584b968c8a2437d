import { runCommand } from '../command/index.ts';
import { SALT_CP, saltCp } from '../cp/main.ts';

runCommand(SALT_CP, saltCp);

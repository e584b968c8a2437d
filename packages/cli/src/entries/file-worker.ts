import { fileTasks } from '@brine/master';
import { serveTasks } from '@brine/runtime';

void serveTasks(fileTasks);

import { reactorTasks } from '@brine/master';
import { serveTasks } from '@brine/runtime';

void serveTasks(reactorTasks);

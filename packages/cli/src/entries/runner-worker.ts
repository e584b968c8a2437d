import { runnerTasks } from '@brine/master';
import { serveTasks } from '@brine/runtime';

void serveTasks(runnerTasks);

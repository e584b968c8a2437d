import { jobTasks } from '@brine/minion';
import { serveTasks } from '@brine/runtime';

void serveTasks(jobTasks);

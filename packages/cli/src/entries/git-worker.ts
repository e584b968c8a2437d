import { gitTasks } from '@brine/master';
import { serveTasks } from '@brine/runtime';

void serveTasks(gitTasks);

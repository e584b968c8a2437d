import { pillarTasks } from '@brine/master';
import { serveTasks } from '@brine/runtime';

void serveTasks(pillarTasks);

import { returnerTasks } from '@brine/returners';
import { openCustomReturner, serveTasks } from '@brine/runtime';

void serveTasks(returnerTasks(openCustomReturner));

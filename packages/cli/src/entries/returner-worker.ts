import { httpRequest } from '@brine/library';
import { returnerTasks } from '@brine/returners';
import { serveTasks } from '@brine/runtime';

void serveTasks(returnerTasks(httpRequest));

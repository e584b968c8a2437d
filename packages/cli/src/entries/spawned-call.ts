import { serveSpawnedCall } from '@brine/minion';

void serveSpawnedCall();

import { relayQuestion } from '@brine/runtime';

void relayQuestion();

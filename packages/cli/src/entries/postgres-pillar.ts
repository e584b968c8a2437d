import { answerPostgresQueries } from '@brine/pillar';

void answerPostgresQueries();

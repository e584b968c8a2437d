export { compilePillar } from './compile.ts';
export { EXPLAIN_PARAMS, explainPillar } from './question.ts';
export { withoutSecrets } from './redact.ts';
export { PILLAR_SOURCES } from './sources/index.ts';
export { answerPostgresQueries } from './sources/postgres-process.ts';
export { showPillarTop } from './top.ts';

export { compilePillar } from './compile.ts';
export { withoutSecrets } from './redact.ts';
export { PILLAR_SOURCES } from './sources/index.ts';
export { answerPostgresQueries } from './sources/postgres-process.ts';
export { showPillarTop } from './top.ts';

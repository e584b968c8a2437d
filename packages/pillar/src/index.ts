export { compilePillar } from './compile.ts';
export { answerPostgresQueries } from './sources/postgres-process.ts';
export { showPillarTop } from './top.ts';

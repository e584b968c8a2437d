export { compilePillar } from './compile.ts';
export { showPillarTop } from './top.ts';

export { compilePillar } from './compile.ts';

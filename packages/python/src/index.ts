export * from './supplied.ts';

export * from './caller.ts';
export { MasterLink } from './link/master-link.ts';
export * from './minion.ts';
export * from './spawned-call.ts';
export { runSyndic } from './syndic/syndic.ts';
export * from './tasks.ts';

export * from './bus.ts';
export * from './client.ts';
export type { SaltEvent } from './framing.ts';

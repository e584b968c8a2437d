export type * from './deliveries.ts';
export type * from './documents.ts';
export * from './identity.ts';
export * from './key-changes.ts';
export * from './key-listing.ts';
export * from './key-store.ts';
export type * from './log.ts';
export * from './open.ts';
export type * from './store.ts';

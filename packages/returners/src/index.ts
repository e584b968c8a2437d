export * from './catalog.ts';
export * from './follow/follower.ts';
export * from './follow/followers.ts';
export * from './settings.ts';
export * from './shipment.ts';
export { connectPostgres } from './sinks/open.ts';
export { type Item, Rejection, type Sink } from './sinks/sink.ts';
export * from './tasks.ts';

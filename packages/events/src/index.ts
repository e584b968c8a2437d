export * from './bus.ts';
export { BusUnavailableError, type EventSubscription, fireEvents, fireIfRunning, subscribeToEvents } from './client.ts';
export * from './desk.ts';
export { decodeBody, encodeBody, type SaltEvent } from './framing.ts';
export * from './line.ts';
export { serveEventWatchers } from './watchers.ts';

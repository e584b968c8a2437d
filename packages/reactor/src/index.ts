export { type KeywordsOf, readReactions } from './declarations.ts';
export type { RenderPool } from './lane.ts';
export type { Occasion, Reaction } from './reaction.ts';
export { REACTOR_USER, Reactor, type ReactorHost } from './reactor.ts';
export { renderBatch } from './render-batch.ts';
export { Rules } from './rules.ts';
export { engineEntries, hasReactorEngine, readSettings } from './settings.ts';

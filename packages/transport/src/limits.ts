const MIB = 1024 * 1024;

/** The largest request, reply or publication. */
export const MAX_MESSAGE_BYTES = 256 * MIB;
/** Requests that are still arriving, over all connections. Past it, the largest one is cut off. */
export const MAX_INCOMPLETE_BYTES = 1024 * MIB;
/** Requests of one connection that are being answered. Salt's peers send one at a time. */
export const MAX_REQUESTS_IN_FLIGHT = 64;
/** What a subscriber may leave unread before it is disconnected. */
export const MAX_UNREAD_BYTES = 64 * MIB;
/** A silent peer is dropped after one to two of these. */
export const HEARTBEAT_MS = 15_000;

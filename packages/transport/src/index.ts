export { UnreachableError } from './dial.ts';
export { describeEndpoint, type Endpoint, endpoint, type Peer } from './endpoint.ts';
export { MAX_MESSAGE_BYTES } from './limits.ts';
export * from './master-client.ts';
export * from './publish-server.ts';
export * from './request-client.ts';
export * from './request-server.ts';
export * from './sealed.ts';
export * from './subscription.ts';

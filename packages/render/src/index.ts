export { decodeBase64, hexDigest, hmac, sameSignature } from './hashing.ts';
export { joinPath } from './paths.ts';
export { PyRandom, sample } from './random.ts';
export { createRenderer } from './renderer.ts';
export { isRendering } from './rendering.ts';
export { SERIALIZERS } from './serializers/index.ts';
export type { Serializer } from './serializers/serializer.ts';
export { quoteShell } from './shell-quote.ts';
export { looksBinary } from './source.ts';

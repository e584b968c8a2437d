export * from './cipher.ts';
export * from './gpg.ts';
export * from './keys.ts';
export * from './nacl.ts';
export * from './rsa.ts';

export * from './cipher.ts';
export * from './keys.ts';
export * from './rsa.ts';

export * from './binder.ts';
export * from './context.ts';
export * from './errors.ts';
export * from './function.ts';
export * from './params.ts';
export * from './ports.ts';
export * from './registry.ts';
export * from './state.ts';

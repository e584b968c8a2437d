/** What the package exports, and the source of each below `packages`. */
export const PUBLIC_ENTRIES = {
  plugin: 'runtime/src/extensions/plugin-api.ts',
  client: 'client/src/public.ts',
};

export { createRenderer } from './renderer.ts';
export { isRendering } from './rendering.ts';

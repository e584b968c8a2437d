export { longTailAdvice } from './advice.ts';
export { type InPython, loadPython } from './definitions.ts';
export { PythonJob, type Services } from './job.ts';
export { renderPython } from './render.ts';
export * from './supplied.ts';

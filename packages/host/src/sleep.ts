/** Blocks this thread. For workers and commands; a daemon's event loop must never call it. */
export function sleepSeconds(seconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, seconds * 1000);
}

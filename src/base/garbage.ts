const LARGE_BYTES = 500 * 2 ** 20;
const STEPS_PER_LOOK = 256;
const PAUSE_MS = 100;

const { Bun: bun } = globalThis as { Bun?: { gc: (waits: boolean) => void } };
let [steps, due] = [0, 0];

/**
 * For each step of a pass over many objects. The compiled build's runtime lets garbage grow to twice the size of what
 * is in use, and has no setting for that but the environment.
 */
export function paceGarbage(): void {
  if (!bun || ++steps % STEPS_PER_LOOK !== 0 || performance.now() < due) return;
  if (process.memoryUsage.rss() > LARGE_BYTES) bun.gc(false);
  due = performance.now() + PAUSE_MS;
}

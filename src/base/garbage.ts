const LARGE_BYTES = 250 * 2 ** 20;
const GROWTH_BEFORE_FULL = 1.1;
const STEPS_PER_LOOK = 1024;
const PAUSE_MS = 100;

const { Bun: bun } = globalThis as { Bun?: { gc: (waits: boolean) => void } };
let steps = 0;
let [due, fullAt] = [0, 1.5 * LARGE_BYTES];

/**
 * For each step of a pass over many objects. The compiled build's runtime lets garbage grow to twice the size of what
 * is in use, and has no setting for that but the environment.
 */
export function paceGarbage(pauseMs = PAUSE_MS): void {
  if (!bun || ++steps < STEPS_PER_LOOK) return;
  steps = 0;
  if (performance.now() < due) return;
  const size = process.memoryUsage.rss();
  // A quick collection leaves what has outlived an earlier one.
  if (size > LARGE_BYTES) bun.gc(size > fullAt);
  if (size > fullAt) fullAt = size * GROWTH_BEFORE_FULL;
  due = performance.now() + pauseMs;
}

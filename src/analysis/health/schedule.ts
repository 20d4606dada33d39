// Whether a schedule has started the runs that were due.
import { Cron } from 'croner';
import { memoize } from '../../base/memoize.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import { isFinished, type Job } from '../../inventory/job.ts';
import type { Schedule } from '../../kinds/making.ts';
import { managersOf, writesSpec } from '../../kube/managed-fields.ts';
import { createdAt, parseTime } from '../../kube/metadata.ts';
import { GRACE_MS } from '../scheduling/waiting.ts';
import { lastChangeOf, latestOf } from './pod-condition.ts';

const HOUR_MS = 3_600_000;
const UTC_OFFSETS = Array.from({ length: 27 }, (_, index) => (index - 12) * HOUR_MS);

export type Punctuality =
  | { verdict: 'on-time' | 'unknown' }
  /** `heldBy` is the unfinished run that forbids another. */
  | { verdict: 'missed'; lastRun: number | undefined; overdueMs: number; heldBy: Job | undefined };

/** Undefined for an expression that the library does not read, such as `@every 1h`. */
function nextAfter(expression: string, timeZone: string | undefined, time: number): number | undefined {
  const [, ownZone, fields = ''] = /^\s*(?:(?:CRON_)?TZ=(\S+))?(.*)$/s.exec(expression) ?? [];
  const timezone = (ownZone ?? timeZone) || undefined;
  try {
    const cron = new Cron(fields.trim().replaceAll('?', '*'), timezone ? { timezone } : { utcOffset: 0 });
    // Without a zone, the controller's own counts. That may be any, so the run is due once it is due in all of them.
    const offsets = timezone ? [0] : UTC_OFFSETS;
    return Math.max(
      ...offsets.map((offset) => (cron.nextRun(new Date(time + offset))?.getTime() ?? Infinity) - offset),
    );
  } catch {
    return undefined;
  }
}

function dueAfter({ expressions, timeZone }: Schedule, time: number): number | undefined {
  const times = expressions.flatMap((expression) => nextAfter(expression, timeZone, time) ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** A dump may be older than it looks, and shows nothing of the runs after its newest object. */
const seenUntil = memoize(({ source, graph }: Inventory): number =>
  source.hasCluster || source.isTimeGiven
    ? source.now
    : Math.min(source.now, latestOf(graph.objects.map(lastChangeOf))),
);

export function punctualityOf(maker: Job, inventory: Inventory): Punctuality {
  const schedule = maker.kind.makes?.schedule?.(maker.raw);
  if (!schedule) return { verdict: 'unknown' };
  const lastRun = latestOf([parseTime(schedule.lastRunAt), maker.runs[0] && createdAt(maker.runs[0].raw)]);
  const since = latestOf([lastRun, createdAt(maker.raw), managersOf(maker.raw).find(writesSpec)?.time]);
  const due = Number.isFinite(since) ? dueAfter(schedule, since) : undefined;
  if (due === undefined) return { verdict: 'unknown' };
  const overdueMs = seenUntil(inventory) - due;
  if (overdueMs < GRACE_MS) return { verdict: 'on-time' };
  const heldBy = schedule.forbidsOverlap ? maker.runs.find((run) => !isFinished(run)) : undefined;
  return { verdict: 'missed', lastRun: Number.isFinite(lastRun) ? lastRun : undefined, overdueMs, heldBy };
}

export const missedSchedules = memoize((inventory: Inventory) =>
  inventory.selected
    .filter(({ stored, state }) => stored && state === 'Scheduled')
    .flatMap((maker) => {
      const punctuality = punctualityOf(maker, inventory);
      return punctuality.verdict === 'missed' ? { maker, ...punctuality } : [];
    }),
);

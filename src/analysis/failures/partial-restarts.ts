// A job whose operator keeps replacing a part of it, and counts that nowhere but in events.
import { sum } from '../../base/collections.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { lastSeen } from '../../inventory/events.ts';
import type { EvidenceRequest } from '../../inventory/evidence.ts';
import type { Context, Inventory } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { createdAt } from '../../kube/metadata.ts';
import { isFrequent, RECENT_MS } from '../../kube/pod-failures.ts';
import { timesSeen } from '../health/events.ts';
import { activeJobs } from '../scheduling/waiting.ts';
import { eventsWithReason, normalEventsOf } from './pod-events.ts';

export interface PartialRestarts {
  job: Job;
  /** Within the last hour. */
  count: number;
  latest: JsonObject;
}

/** Such a job always has a young pod, or lacks one, so the events of any other are not asked for. */
const suspectsIn = (inventory: Inventory): { job: Job; reason: string }[] =>
  activeJobs(inventory).flatMap((job) => {
    const reason = job.operator.profile.status.restartEventReason;
    if (!reason) return [];
    const settled = job.pods.filter(({ raw }) => inventory.source.now - (createdAt(raw) ?? 0) >= RECENT_MS);
    return settled.length < sum(job.roles.map(({ replicas = 0 }) => replicas)) ? { job, reason } : [];
  });

export const partialRestartRequests = (context: Context): EvidenceRequest[] =>
  suspectsIn(context.inventory).map(({ reason }) => eventsWithReason(reason, context));

export const partialRestartsIn = (context: Context): PartialRestarts[] =>
  suspectsIn(context.inventory).flatMap(({ job, reason }) => {
    const { now } = context.inventory.source;
    const events = normalEventsOf(job.raw, reason, context).filter((event) => now - lastSeen(event) < RECENT_MS);
    const [count, latest] = [sum(events.map(timesSeen)), events.at(-1)];
    return latest && isFrequent(count, RECENT_MS) ? { job, count, latest } : [];
  });

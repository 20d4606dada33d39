// Jobs that have some of their pods on nodes, and cannot work until the rest get one.
import { sum } from '../../base/collections.ts';
import { type JsonObject, stringAt } from '../../base/json/value.ts';
import type { Job } from '../../inventory/job.ts';
import { gpusOf } from '../../kube/pods.ts';
import { livePodsOf, neededAmong, type Wait } from './capacity.ts';
import type { Demand } from './demand.ts';
import { fitOfDemand } from './node-fit.ts';
import { nodesHolding } from './nodes.ts';

/** Each round frees the jobs that wait only for those freed before. A longer chain is not taken for a deadlock. */
const MAX_ROUNDS = 5;

export const placedPodsOf = (job: Job): JsonObject[] =>
  livePodsOf(job).flatMap(({ raw }) => (stringAt(raw, 'spec', 'nodeName') ? [raw] : []));

/** How many more such pods the job needs on nodes. */
export const missingOf = (wait: Wait): number =>
  neededAmong(wait.alike, wait) - (wait.alike.length - wait.waiting.length);

/** The GPUs that the job holds while it lacks pods that it needs. */
export const idleGpusOf = (wait: Wait): number =>
  missingOf(wait) > 0 ? sum(placedPodsOf(wait.job).map(({ spec }) => gpusOf(spec))) : 0;

/** Whether the waiting pods' role has the fewest pods that it can work with, of whatever shape. */
function getsBy({ job, waiting: [{ role }] }: Wait): boolean {
  const placed = livePodsOf(job).filter((pod) => pod.role === role && stringAt(pod.raw, 'spec', 'nodeName'));
  return placed.length >= (role?.minReplicas ?? Infinity);
}

/** The partly placed jobs that would lack room even if every other pod ended, as they hold what the others need. */
export function deadlockedJobs<One extends Wait>(
  waits: readonly One[],
  nodes: readonly JsonObject[],
  demandFor: (wait: One) => Demand,
): Set<Job> {
  let stuck = waits.filter((wait) => missingOf(wait) > 0 && placedPodsOf(wait.job).length > 0 && !getsBy(wait));
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const jobs = new Set(stuck.map(({ job }) => job));
    const left = nodesHolding(nodes, [...jobs].flatMap(placedPodsOf));
    const still = stuck.filter((wait) => !fitOfDemand(demandFor(wait), left).holds(missingOf(wait)));
    if (still.length === stuck.length) return jobs;
    stuck = still;
  }
  return new Set();
}

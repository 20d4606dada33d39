// Whether the pods that a job needs at once would fit on the nodes if those were empty.
import { groupBy, sum } from '../../base/collections.ts';
import { at, isObject, type JsonObject } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import type { Job, JobPod } from '../../inventory/job.ts';
import { minReplicasOf } from '../../inventory/roles.ts';
import type { Role } from '../../kinds/kind.ts';
import { templateOf } from '../../kinds/shared/templates.ts';
import { isTerminating } from '../../kube/metadata.ts';
import { isPodFinished } from '../../kube/pods.ts';
import { type Demand, demandOf, devicesOf, placementKeyOf, withoutResources } from './demand.ts';
import { type Fit, fitOfDemand, type FitReason } from './node-fit.ts';
import { totalOn } from './node-sets.ts';
import { advertisedBy } from './nodes.ts';

/** The pods of one job that have the same needs, of which some have no node. */
export interface Wait {
  job: Job;
  alike: JobPod[];
  waiting: [JobPod, ...JobPod[]];
  /** How many of the job's pods must start together, if it is gang scheduled. */
  gangSize: number | undefined;
}

export interface CapacityGap {
  /** How many such pods must run at once, and how many fit. */
  needed: number;
  room: number;
  /** `total`: pods of several sizes, which together ask for more of a device than there is. */
  reason: FitReason | { by: 'total'; resource: string; requested: bigint; allocatable: bigint };
  isGang: boolean;
}

export const livePodsOf = memoize((job: Job): JobPod[] =>
  job.pods.filter(({ raw }) => !isPodFinished(raw) && !isTerminating(raw)),
);

/** Pods that are given DNS names are peers, as in an Indexed Job that runs torchrun. */
export const arePeers = (pod: JsonObject, role: Role | undefined): boolean =>
  !!at(pod, 'spec', 'subdomain') && !role?.onDemand;

/** How many of these pods the job cannot work without. */
export function neededAmong(pods: readonly JobPod[], { job, gangSize }: Wait): number {
  if (gangSize !== undefined) return Math.min(pods.length, gangSize - (job.pods.length - pods.length));
  return sum(
    [...groupBy(pods, ({ role }) => role)].map(([role, same]) => {
      return arePeers(same[0].raw, role) ? same.length : Math.min(same.length, role ? minReplicasOf(role) : 1);
    }),
  );
}

/** What each of the pods asks for at least. */
function commonDemand(own: Demand, pods: readonly JobPod[]): Demand {
  const least = [...own.requests].map(([name, amount]): [string, bigint] => [
    name,
    pods.map(({ raw }) => demandOf(raw).requests.get(name) ?? 0n).reduce((a, b) => (a < b ? a : b), amount),
  ]);
  return { ...own, requests: new Map(least.filter(([, amount]) => amount > 0n)) };
}

const podsByPlacement = memoize((job: Job) => groupBy(livePodsOf(job), ({ raw }) => placementKeyOf(raw)));

export function gapIn(fit: Fit, needed: number, isGang: boolean): CapacityGap | undefined {
  if (fit.holds(needed)) return undefined;
  const { pods: room, reason } = fit.count();
  return { needed, room, reason, isGang };
}

/** `own` is what one waiting pod asks of a node. Roles of other sizes compete for the same devices and nodes. */
export function capacityGapOn(
  nodes: readonly JsonObject[],
  wait: Wait,
  own: Demand = demandOf(wait.waiting[0].raw),
): CapacityGap | undefined {
  const isGang = wait.gangSize !== undefined;
  const gapAmong = (pods: readonly JobPod[], demand = commonDemand(own, pods)): CapacityGap | undefined => {
    const needed = Math.max(1, neededAmong(pods, wait));
    return gapIn(fitOfDemand(demand, nodes), needed, isGang);
  };
  const gap = gapAmong(wait.alike, own);
  const neighbours = podsByPlacement(wait.job).get(placementKeyOf(wait.waiting[0].raw)) ?? [];
  if (gap?.room === 0 || neighbours.length <= wait.alike.length) return gap;

  const [device] = devicesOf(own);
  if (device === undefined) return gapAmong(neighbours) ?? gap;
  const amountOf = ({ raw }: JobPod): bigint => demandOf(raw).requests.get(device) ?? 0n;
  const rivals = neighbours.filter((pod) => amountOf(pod) > 0n);
  const pooled = gapAmong(rivals) ?? gap ?? gapAmong(neighbours);
  if (pooled ?? neededAmong(rivals, wait) < rivals.length) return pooled;

  const allocatable = totalOn(fitOfDemand(commonDemand(own, rivals), nodes).usable, device);
  const requested = rivals.reduce((total, pod) => total + amountOf(pod), 0n);
  const reason = { by: 'total', resource: device, requested, allocatable } as const;
  return requested > allocatable ? { needed: rivals.length, room: rivals.length - 1, reason, isGang } : undefined;
}

/**
 * Why not even one pod of a role that has none yet could run on these nodes. Admission may still add tolerations, and
 * DRA or an extender may serve a device that no node advertises, so neither counts against it.
 */
export function roleCapacityGap(job: Job, role: Role, nodes: readonly JsonObject[]): CapacityGap | undefined {
  const template = templateOf(job.raw, role);
  if (!isObject(template) || role.replicas === 0 || nodes.length === 0) return undefined;
  const written = demandOf(template);
  const { requests, placement } = withoutResources(
    written,
    devicesOf(written).filter((name) => !advertisedBy(nodes).has(name)),
  );
  const fit = fitOfDemand({ requests, placement: { ...placement, tolerations: [{ operator: 'Exists' }] } }, nodes);
  return fit.holds(1) ? undefined : gapIn(fit, Math.max(1, minReplicasOf(role)), false);
}

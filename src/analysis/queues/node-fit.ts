// Whether the pods of a queued job could run on today's nodes once it is admitted.
import { sum } from '../../base/collections.ts';
import { isObject, type JsonObject } from '../../base/json/value.ts';
import type { Job } from '../../inventory/job.ts';
import { minReplicasOf } from '../../inventory/roles.ts';
import type { Role } from '../../kinds/kind.ts';
import type { Admitter } from '../../kinds/queue.ts';
import { templateOf } from '../../kinds/shared/templates.ts';
import { gapIn, roleCapacityGap, type CapacityGap } from '../scheduling/capacity.ts';
import { demandOf, devicesOf, withoutResources } from '../scheduling/demand.ts';
import { fitOfDemand } from '../scheduling/node-fit.ts';
import { advertisedBy, mayAutoscale } from '../scheduling/nodes.ts';

export interface RoleGap {
  role: Role;
  gap: CapacityGap;
  /** An autoscaler may have a pool of other nodes. */
  mayScaleUp: boolean;
}

/** For pods that must start together. Admission may add tolerations, so taints do not count. */
function groupGap(job: Job, role: Role, admitter: Admitter, nodes: readonly JsonObject[]): CapacityGap | undefined {
  const template = templateOf(job.raw, role);
  if (!isObject(template)) return undefined;
  const key = admitter.topologyKeyOf?.(template);
  const others = sum(job.roles.map((one) => (one === role ? 0 : (one.replicas ?? Infinity))));
  const inGang = (job.operator.profile.pods.gangSize?.(job.raw) ?? Infinity) - others;
  const needed = key ? (role.replicas ?? 0) : admitter.isGang ? Math.min(minReplicasOf(role), inGang) : 0;
  if (!(needed > 0)) return undefined;
  const written = demandOf(template);
  const unknown = devicesOf(written).filter((name) => !advertisedBy(nodes).has(name));
  const { requests, placement } = withoutResources(written, unknown);
  const topology = key && { togetherBy: key, topologyKeys: [...placement.topologyKeys, key] };
  const demand = { requests, placement: { ...placement, ...topology, tolerations: [{ operator: 'Exists' }] } };
  return gapIn(fitOfDemand(demand, nodes), needed, true);
}

export function queuedRoleGap(job: Job, admitter: Admitter, nodes: readonly JsonObject[]): RoleGap | undefined {
  const mayScaleUp = mayAutoscale(nodes);
  for (const role of job.roles.filter(({ onDemand }) => !onDemand)) {
    const gap = roleCapacityGap(job, role, nodes) ?? groupGap(job, role, admitter, nodes);
    // In a cloud, pools are often at size zero until a job is admitted. Only nodes that are too small say anything.
    const isTooSmall = gap?.reason.by === 'resource' && gap.room === 0 && gap.reason.maxAllocatable > 0n;
    if (gap && (!mayScaleUp || isTooSmall)) return { role, gap, mayScaleUp };
  }
  return undefined;
}

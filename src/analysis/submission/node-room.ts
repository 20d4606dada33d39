// Whether the nodes have room for a job's pods now, beside the pods that are on them.
import { withValue } from '../../base/json/changes.ts';
import { at, type Json, type JsonObject, listAt, numberAt, stringAt } from '../../base/json/value.ts';
import type { EvidenceRequest } from '../../inventory/evidence.ts';
import type { Context } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import type { ListRequest } from '../../inventory/lookup.ts';
import { nameOf } from '../../kube/metadata.ts';
import { CLAIMS, PODS, VOLUMES } from '../../kube/resources.ts';
import { demandOf, podTermsOf } from '../scheduling/demand.ts';
import { fitOfDemand, meetsNodeTerms } from '../scheduling/node-fit.ts';
import { allocatableOf, mayAutoscale, NODE_LIST, nodesHolding, outageOf } from '../scheduling/nodes.ts';
import { type Holder, Occupants } from '../scheduling/occupants.ts';
import { pvcNamesOf } from '../scheduling/volumes.ts';

export type RoomDoubt =
  'nodes-unread' | 'pods-unread' | 'other-scheduler' | 'placement-rules' | 'volumes' | 'may-evict' | 'may-scale-up';

export interface PodsWanted {
  pod: JsonObject;
  /** How many must run at once, and how many there would be. */
  needed: number;
  count: number;
}

export interface NodeShortage {
  needed: number;
  room: number;
  /** Unset if the nodes that suit the pod are down or cordoned. */
  resource: string | undefined;
  holders: Holder[];
}

export interface Room {
  /** The pods that would get a node now, each with one that would do. */
  placed: JsonObject[];
  shortage?: NodeShortage;
  doubts: RoomDoubt[];
}

const ALL_PODS: ListRequest = {
  type: 'list',
  resource: PODS,
  fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed',
};

const claimRequests = (job: Job, pod: JsonObject): (EvidenceRequest & { type: 'object' })[] =>
  pvcNamesOf(pod).map((name) => ({
    type: 'object',
    resource: CLAIMS,
    namespace: job.ref.namespace ?? '',
    name,
    optional: true,
  }));

function volumeRequest(claim: JsonObject | undefined): (EvidenceRequest & { type: 'object' }) | undefined {
  const name = at(claim, 'status', 'phase') === 'Bound' ? stringAt(claim, 'spec', 'volumeName') : undefined;
  return name === undefined ? undefined : { type: 'object', resource: VOLUMES, name, optional: true };
}

export function roomRequests(job: Job, pods: readonly JsonObject[], { evidence }: Context): EvidenceRequest[] {
  if (!evidence.value(NODE_LIST)) return [NODE_LIST];
  const claims = pods.flatMap((pod) => claimRequests(job, pod));
  return [ALL_PODS, ...claims, ...claims.flatMap((claim) => volumeRequest(evidence.value(claim)) ?? [])];
}

/** The node affinity of each of the pod's volumes. Undefined for one that is unbound, unread, or for one node at a time. */
const volumeTermsOf = (
  job: Job,
  { pod, count }: PodsWanted,
  context: Context,
  others: readonly JsonObject[],
): (Json[] | undefined)[] =>
  claimRequests(job, pod).map((request) => {
    const claim = context.evidence.value(request);
    const bound = volumeRequest(claim);
    const volume = bound && context.evidence.value(bound);
    const isShared = listAt(claim, 'spec', 'accessModes').some(
      (mode) => mode === 'ReadWriteMany' || mode === 'ReadOnlyMany',
    );
    const isContended =
      count > 1 ||
      others.some(
        (other) => at(other, 'metadata', 'namespace') === job.ref.namespace && pvcNamesOf(other).includes(request.name),
      );
    return volume && (isShared || !isContended)
      ? listAt(volume, 'spec', 'nodeAffinity', 'required', 'nodeSelectorTerms')
      : undefined;
  });

/** Rules about other pods, and devices that nodes do not count, are left to the scheduler. */
function hasUnmodelledRules(pod: JsonObject): boolean {
  const { topologyKeys, hostPort } = demandOf(pod).placement;
  const lists = [
    topologyKeys,
    podTermsOf(pod, 'podAntiAffinity'),
    listAt(pod, 'spec', 'resourceClaims'),
    listAt(pod, 'spec', 'schedulingGates'),
  ];
  return !!hostPort || !!at(pod, 'spec', 'nodeName') || lists.some(({ length }) => length > 0);
}

/** `earlier` are the placed pods of the jobs that come before it in the input. */
export function roomFor(
  job: Job,
  wanted: readonly PodsWanted[],
  earlier: readonly JsonObject[],
  context: Context,
): Room {
  const all = context.evidence.value(NODE_LIST);
  if (!all) return { placed: [], doubts: ['nodes-unread'] };
  const occupants = new Occupants(context, [ALL_PODS], earlier);
  const up = all.filter((node) => !outageOf(node, context.inventory.source.now));
  const running = up.flatMap((node) => occupants.podsOn(node));
  const terms = new Map(wanted.map((one) => [one, volumeTermsOf(job, one, context, running)]));
  const placed: JsonObject[] = [];
  const free = new Map(
    nodesHolding(up, running).map((node) => [nameOf(node), { node, pods: occupants.podsOn(node).length }]),
  );
  const reachableBy = (one: PodsWanted, nodes: readonly JsonObject[]): JsonObject[] =>
    nodes.filter((node) => terms.get(one)?.every((own) => meetsNodeTerms(own ?? [], node)));

  function place(one: PodsWanted, count: number): number {
    const demand = demandOf(one.pod);
    const before = placed.length;
    for (const usable of fitOfDemand(
      demand,
      reachableBy(
        one,
        [...free.values()].map(({ node }) => node),
      ),
    ).usable) {
      const slot = free.get(nameOf(usable));
      const pod = withValue(one.pod, ['spec', 'nodeName'], nameOf(usable));
      const slots = Number((allocatableOf(usable).get('pods') ?? 0n) / 1000n) - (slot?.pods ?? 0);
      const length = Math.min(count - (placed.length - before), fitOfDemand(demand, [usable]).count().pods, slots);
      if (!slot || length <= 0) continue;
      const pods = Array.from({ length }, () => pod);
      placed.push(...pods);
      free.set(nameOf(usable), { node: nodesHolding([usable], pods)[0] ?? usable, pods: slot.pods + length });
    }
    return placed.length - before;
  }

  const isOtherScheduler = wanted.some(
    ({ pod }) => (stringAt(pod, 'spec', 'schedulerName') || 'default-scheduler') !== 'default-scheduler',
  );
  // The pods that have the fewest places to go choose first.
  const choicesOf = ({ pod }: PodsWanted): number => fitOfDemand(demandOf(pod), up).count().pods;
  const ordered = wanted.toSorted((first, second) => choicesOf(first) - choicesOf(second) || 0);
  for (const one of ordered) {
    const room = place(one, one.needed);
    if (room === one.needed) continue;
    const { usable } = fitOfDemand(demandOf(one.pod), reachableBy(one, up));
    const { reason } = fitOfDemand(
      demandOf(one.pod),
      usable.map((node) => free.get(nameOf(node))?.node ?? node),
    ).count();
    const resource = reason.by === 'resource' ? reason.resource || PODS.plural : undefined;
    const priorityOf = (pod: JsonObject): number => numberAt(pod, 'spec', 'priority') ?? 0;
    const mayEvict =
      at(one.pod, 'spec', 'preemptionPolicy') !== 'Never' &&
      usable.some((node) => occupants.podsOn(node).some((other) => priorityOf(other) < priorityOf(one.pod)));
    return {
      placed,
      shortage: { needed: one.needed, room, resource, holders: resource ? occupants.holdersOf(resource, usable) : [] },
      doubts: mayEvict ? ['may-evict'] : mayAutoscale(all) ? ['may-scale-up'] : [],
    };
  }
  for (const one of ordered) place(one, one.count - one.needed);
  const doubts: (RoomDoubt | false)[] = [
    !context.evidence.value(ALL_PODS) && 'pods-unread',
    isOtherScheduler && 'other-scheduler',
    wanted.some(({ pod }) => hasUnmodelledRules(pod)) && 'placement-rules',
    [...terms.values()].flat().includes(undefined) && 'volumes',
  ];
  return { placed, doubts: doubts.filter((doubt) => doubt !== false) };
}

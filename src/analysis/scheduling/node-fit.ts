// How many pods of one shape the nodes could hold if they were empty.
import { sum, uniqueBy } from '../../base/collections.ts';
import { stringifyJson } from '../../base/json/lossless.ts';
import { listAt, stringAt, type Json, type JsonObject } from '../../base/json/value.ts';
import { cached, memoize } from '../../base/memoize.ts';
import { isExtendedResource } from '../../kube/amounts.ts';
import { meetsRequirement } from '../../kube/label-selector.ts';
import { labelOf, labelsOf, nameOf } from '../../kube/metadata.ts';
import { formatTaint, isControlPlaneTaint, taintsOf, tolerates, type Taint } from '../../kube/taints.ts';
import { demandOf, devicesOf, keyOfDemand, type Demand, type Placement } from './demand.ts';
import { amountOn, domainsOf, narrowed, type Nodes, offering, perNodes, sizesOn, withRoomFor } from './node-sets.ts';
import { allocatableOf } from './nodes.ts';

export interface ResourceReason {
  by: 'resource';
  resource: string;
  requested: bigint;
  /** Among the nodes that meet the pod's other needs. */
  maxAllocatable: bigint;
  /** A node that the nodeSelector or node affinity rules out has room. */
  fitsElsewhere: boolean;
  /** Where no node has the device: the other devices that nodes offer. */
  offered: string[];
}

/** What keeps the pod off the nodes that came closest to taking it. */
export type FitReason =
  | { by: 'no-nodes' }
  /** `key` is unset if only the combination matches no node. `offered` are the values that nodes have for it. */
  | { by: 'selector' | 'affinity'; key: string | undefined; offered: string[] }
  | { by: 'topology-label' | 'anti-affinity' | 'pod-affinity'; key: string }
  | { by: 'taint'; taint: string }
  | { by: 'host-port'; port: number }
  | ResourceReason;

export interface Count {
  pods: number;
  reason: FitReason;
}

export interface Fit {
  /** The nodes whose labels suit the pod, and those of them that could hold one. */
  matching: Nodes;
  usable: Nodes;
  /** Mostly answers without looking at each node, as `count` must. */
  holds: (pods: number) => boolean;
  count: () => Count;
}

const fitsAmong = memoize<Nodes, Map<string, Fit>>(() => new Map());

/** Each shape is compared with a list of nodes once. Cordons and other taints that pass are left out of account. */
export const fitOfDemand = (demand: Demand, nodes: Nodes): Fit =>
  cached(fitsAmong(nodes), keyOfDemand(demand), () => computeFit(demand, nodes));

export const fitOf = (spec: Json | undefined, nodes: Nodes): Fit =>
  fitOfDemand(demandOf({ spec: spec ?? null }), nodes);

const roomFor = ({ requests }: Demand, node: JsonObject, resource: string): number =>
  Number(amountOn(node, resource) / (requests.get(resource) ?? 1n));

function roomOn(demand: Demand, node: JsonObject): number {
  let room = Infinity;
  for (const resource of demand.requests.keys()) room = Math.min(room, roomFor(demand, node, resource));
  return room;
}

const matchesAmong = memoize<Nodes, Map<string, Nodes | FitReason>>(() => new Map());

function computeFit(demand: Demand, nodes: Nodes): Fit {
  const { placement, requests } = demand;
  const labelKey = stringifyJson([placement.nodeSelector, placement.nodeTerms, placement.topologyKeys]);
  const matching = cached(matchesAmong(nodes), labelKey, () => matchLabels(placement, nodes));
  if ('by' in matching)
    return { matching: NONE, usable: NONE, holds: (pods) => pods <= 0, count: () => ({ pods: 0, reason: matching }) };
  const usable = withRoomFor(requests, openTo(placement, matching));
  let counted: Count | undefined;
  const count = (): Count =>
    (counted ??=
      usable.length > 0 ? countOn(demand, usable) : { pods: 0, reason: obstacleTo(demand, matching, nodes) });
  const holds = (pods: number): boolean =>
    pods <= leastRoom(placement, usable) || (usable.length > 0 && pods <= count().pods);
  return { matching, usable, holds, count };
}

const NONE: Nodes = [];

const largestDomain = perNodes((nodes, key) =>
  [...domainsOf(nodes, key).values()].reduce((most, { length }) => Math.max(most, length), 0),
);

/** With one pod to a node. */
const leastRoom = ({ apartBy, togetherBy }: Placement, usable: Nodes): number =>
  Math.min(
    togetherBy === undefined ? usable.length : largestDomain(usable, togetherBy),
    ...apartBy.map((key) => domainsOf(usable, key).size),
  );

function obstacleTo(demand: Demand, matching: Nodes, nodes: Nodes): FitReason {
  const { placement, requests } = demand;
  const open = openTo(placement, matching);
  const taints = taintsAgainst(placement, withRoomFor(requests, matching));
  const taint = taints.find(({ key }) => !isControlPlaneTaint(key)) ?? (open.length === 0 ? taints[0] : undefined);
  return taint
    ? { by: 'taint', taint: formatTaint(taint) }
    : scarcestResource(demand, taints.length > 0 ? open : matching, matching.length < nodes.length ? nodes : NONE);
}

export const meetsNodeTerms = (terms: readonly Json[], node: JsonObject): boolean =>
  terms.length === 0 ||
  terms.some(
    (term) =>
      listAt(term, 'matchExpressions').every((one) => meetsRequirement(one, labelsOf(node))) &&
      listAt(term, 'matchFields').every((one) => meetsRequirement(one, { 'metadata.name': nameOf(node) })),
  );

const labelValuesOn = perNodes((nodes, key) =>
  [...domainsOf(nodes, key).keys()].flatMap((value) => value ?? []).sort(),
);

function matchLabels(placement: Placement, nodes: Nodes): Nodes | FitReason {
  if (nodes.length === 0) return { by: 'no-nodes' };
  const valuesOf = (key: string | undefined, among: Nodes): string[] =>
    key === undefined ? [] : labelValuesOn(among, key);

  const wanted = Object.entries(placement.nodeSelector);
  const having = (among: Nodes, [key, value]: [string, Json]): Nodes =>
    (typeof value === 'string' ? domainsOf(among, key).get(value) : undefined) ?? NONE;
  const selected = wanted.reduce(having, nodes);
  if (selected.length === 0) {
    const key = wanted.find((label) => having(nodes, label).length === 0)?.[0];
    return { by: 'selector', key, offered: valuesOf(key, nodes) };
  }
  let matching =
    placement.nodeTerms.length === 0
      ? selected
      : narrowed(selected, (node) => meetsNodeTerms(placement.nodeTerms, node));
  if (matching.length === 0) {
    const unmet = placement.nodeTerms
      .flatMap((term) => listAt(term, 'matchExpressions'))
      .find((one) => !selected.some((node) => meetsRequirement(one, labelsOf(node))));
    const key = stringAt(unmet, 'key');
    return { by: 'affinity', key, offered: valuesOf(key, selected) };
  }
  for (const key of placement.topologyKeys) {
    matching = narrowed(matching, (node) => labelOf(node, key) !== undefined);
    if (matching.length === 0) return { by: 'topology-label', key };
  }
  return matching;
}

const lastingTaintsOf = memoize((node: JsonObject) => taintsOf(node).filter(({ meaning }) => !meaning));
const taintKeyOf = memoize((node: JsonObject) => stringifyJson(lastingTaintsOf(node)));
/** One node for each set of taints. */
const samplesByTaints = memoize((nodes: Nodes) => uniqueBy(nodes, taintKeyOf));
const openAmong = memoize<Nodes, Map<string, Nodes>>(() => new Map());

const untoleratedTaint = ({ tolerations }: Placement, node: JsonObject): Taint | undefined =>
  lastingTaintsOf(node).find((taint) => !tolerations.some((one) => tolerates(one, taint)));

const taintsAgainst = (placement: Placement, nodes: Nodes): Taint[] =>
  samplesByTaints(nodes).flatMap((node) => untoleratedTaint(placement, node) ?? []);

function openTo(placement: Placement, nodes: Nodes): Nodes {
  const tolerated = samplesByTaints(nodes)
    .filter((node) => !untoleratedTaint(placement, node))
    .map(taintKeyOf);
  return cached(openAmong(nodes), tolerated.join(), () => {
    const keys = new Set(tolerated);
    return narrowed(nodes, (node) => keys.has(taintKeyOf(node)));
  });
}

/** The tightest of the limits that resources and the pods' own rules set. */
function countOn(demand: Demand, nodes: Nodes): Count {
  const { apartBy, togetherBy, hostPort } = demand.placement;
  const roomIn = (some: readonly JsonObject[]): number => sum(some.map((node) => roomOn(demand, node)));
  const limits: Count[] = [{ pods: roomIn(nodes), reason: scarcestResource(demand, nodes, NONE) }];
  if (hostPort) limits.push({ pods: nodes.length, reason: { by: 'host-port', port: hostPort } });
  for (const key of apartBy) {
    // Anti-affinity does not apply on a node that lacks the label.
    const domains = [...domainsOf(nodes, key)];
    const pods = sum(domains.map(([value, some]) => (value === undefined ? roomIn(some) : 1)));
    limits.push({ pods, reason: { by: 'anti-affinity', key } });
  }
  if (togetherBy !== undefined) {
    const domains = [...domainsOf(nodes, togetherBy).values()];
    const pods = domains.reduce((most, some) => Math.max(most, roomIn(some)), 0);
    limits.push({ pods, reason: { by: 'pod-affinity', key: togetherBy } });
  }
  return limits.reduce((tightest, limit) => (limit.pods < tightest.pods ? limit : tightest));
}

const devicesOn = memoize((nodes: Nodes) => {
  const offers = nodes.flatMap((node) => [...allocatableOf(node)]);
  return [...new Set(offers.flatMap(([name, amount]) => (amount > 0n && isExtendedResource(name) ? name : [])))].sort();
});

/** Devices narrow the nodes first, so that a GPU pod's memory is compared with that of GPU nodes. */
function scarcestResource(demand: Demand, nodes: readonly JsonObject[], all: readonly JsonObject[]): ResourceReason {
  const names = [...new Set([...devicesOf(demand), ...demand.requests.keys()])];
  let left = nodes;
  let lacking: string | undefined;
  for (const name of names) {
    const enough = offering(left, name, demand.requests.get(name) ?? 1n);
    if (enough.length === 0) {
      lacking = name;
      break;
    }
    left = enough;
  }
  const totalOf = (name: string): number => sum(left.map((node) => roomFor(demand, node, name)));
  const resource = lacking ?? names.toSorted((first, second) => totalOf(first) - totalOf(second))[0] ?? '';
  const maxAllocatable = sizesOn(left, resource).at(-1) ?? 0n;
  return {
    by: 'resource',
    resource,
    requested: demand.requests.get(resource) ?? 0n,
    maxAllocatable,
    fitsElsewhere: withRoomFor(demand.requests, openTo(demand.placement, all)).length > 0,
    offered: maxAllocatable === 0n ? devicesOn(nodes).filter((name) => !demand.requests.has(name)) : [],
  };
}

// Nodes that would have room for a pod if their devices worked.
import { at, type JsonObject, listAt } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import { containersOf } from '../../kube/containers.ts';
import { labelsOf, nameOf } from '../../kube/metadata.ts';
import { isGpuResource, isPodReady } from '../../kube/pods.ts';
import { taintsOf } from '../../kube/taints.ts';
import { capacityGapOn, type Wait } from './capacity.ts';
import { type Demand, devicesOf } from './demand.ts';
import { fitOfDemand } from './node-fit.ts';
import { type Nodes, perNodes } from './node-sets.ts';
import { allocatableOf, capacityOf, isNewNode, withAllocatable } from './nodes.ts';
import type { Occupants } from './occupants.ts';

export interface DeviceFault {
  /** `unhealthy`: the kubelet counts a device in capacity and not in allocatable. `unadvertised`: in neither. */
  kind: 'unhealthy' | 'unadvertised';
  resource: string;
  nodes: JsonObject[];
  /** One of them has only just joined, and its device plugin may yet start. */
  isStarting: boolean;
  /** A pod of the device plugin or its driver that is not ready on one of them. */
  plugin: JsonObject | undefined;
}

// Set by node-feature-discovery, the GPU operators and the cloud providers, whether or not a device plugin runs.
const GPU_NODE_LABEL =
  /^(nvidia|amd)\.com\/gpu(\.(present|product|count))?$|\/pci-(0302_)?10de\.present$|(^|[/-])accelerator$|instance-gpu-count$/;
const PLUGIN_NAME = /device-?plugin|(nvidia|gpu)-driver|container-toolkit|nvidia-operator-validator/;

export const hasGpuLabel = (node: JsonObject): boolean =>
  Object.entries(labelsOf(node)).some(([key, value]) => GPU_NODE_LABEL.test(key) && value !== 'false' && value !== '0');

const isPluginPod = (pod: JsonObject): boolean =>
  [nameOf(pod), ...containersOf(pod).map(({ item }) => item.image)].some(
    (text) => typeof text === 'string' && PLUGIN_NAME.test(text),
  );

/** The driver comes first, as the device plugin waits for it. */
function brokenPluginOn(node: JsonObject, occupants: Occupants): JsonObject | undefined {
  const broken = occupants.podsOn(node).filter((pod) => isPluginPod(pod) && !isPodReady(pod));
  return (
    broken.find((pod) => listAt(pod, 'status', 'containerStatuses').some((one) => at(one, 'restartCount'))) ?? broken[0]
  );
}

/** A node whose GPUs are offered under another name, as with MIG, has a device plugin that works. */
function lacksPlugin(node: JsonObject, resource: string): boolean {
  const offers = [...allocatableOf(node)].some(
    ([name, amount]) => amount > 0n && (name === resource || (isGpuResource(name) && isGpuResource(resource))),
  );
  if (offers) return false;
  return (
    capacityOf(node).has(resource) ||
    taintsOf(node).some(({ key }) => key === resource) ||
    (isGpuResource(resource) && hasGpuLabel(node))
  );
}

interface Repair {
  fault: DeviceFault;
  /** The nodes as they would be without the fault. */
  repaired: JsonObject[];
}

interface Cluster {
  nodes: readonly JsonObject[];
  occupants: Occupants;
  now: number;
}

function repairsFor(matching: Nodes, resource: string, { occupants, now }: Cluster): Repair[] {
  const healthyOn = (node: JsonObject): bigint => allocatableOf(node).get(resource) ?? 0n;
  const installedOn = (node: JsonObject): bigint => capacityOf(node).get(resource) ?? 0n;
  const largest = matching.map(installedOn).reduce((a, b) => (a > b ? a : b), 0n);
  const repair = (
    kind: DeviceFault['kind'],
    isFaulty: (node: JsonObject) => boolean,
    amountOn: (node: JsonObject) => bigint,
  ): Repair[] => {
    const faulty = new Set(matching.filter(isFaulty));
    if (faulty.size === 0) return [];
    const plugin = [...faulty].map((node) => brokenPluginOn(node, occupants)).find(Boolean);
    const repaired = matching.map((node) =>
      faulty.has(node) ? withAllocatable(node, [[resource, amountOn(node)]]) : node,
    );
    const isStarting = kind === 'unadvertised' && [...faulty].some((node) => isNewNode(node, now));
    return [{ fault: { kind, resource, nodes: [...faulty], plugin, isStarting }, repaired }];
  };
  const isSilent = (node: JsonObject): boolean => lacksPlugin(node, resource);
  // A device plugin also fails on nodes without devices, so its pod is a sign only where there is no other.
  const hasNoSign = largest === 0n && isGpuResource(resource) && !matching.some(isSilent);
  return [
    ...repair('unhealthy', (node) => installedOn(node) > healthyOn(node), installedOn),
    // How many devices such a node has is not known: as many as its peers, or else enough.
    ...repair(
      'unadvertised',
      hasNoSign ? (node) => !!brokenPluginOn(node, occupants) : isSilent,
      () => largest || 2n ** 40n,
    ),
  ];
}

const repairsIn = memoize((cluster: Cluster) => perNodes((nodes, resource) => repairsFor(nodes, resource, cluster)));

const repairsOf = (demand: Demand, cluster: Cluster): Repair[] =>
  devicesOf(demand).flatMap((resource) => repairsIn(cluster)(fitOfDemand(demand, cluster.nodes).matching, resource));

/** Of the nodes whose labels suit the pod. */
export const deviceFaultsFor = (demand: Demand, cluster: Cluster): DeviceFault[] =>
  repairsOf(demand, cluster).map(({ fault }) => fault);

/** The fault without which the job would fit. */
export const deviceFaultBehind = (wait: Wait, demand: Demand, cluster: Cluster): DeviceFault | undefined =>
  repairsOf(demand, cluster).find(({ repaired }) => !capacityGapOn(repaired, wait, demand))?.fault;

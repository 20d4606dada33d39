// The pods that are on the nodes, as far as they can be seen.
import { groupBy, uniqueBy } from '../../base/collections.ts';
import { at, type JsonObject } from '../../base/json/value.ts';
import { cached, memoize } from '../../base/memoize.ts';
import type { Context, Inventory } from '../../inventory/inventory.ts';
import { outermostOf } from '../../inventory/job.ts';
import type { ListRequest } from '../../inventory/lookup.ts';
import { amountsOfPod } from '../../kube/amounts.ts';
import { describeRef, nameOf, namespaceOf, ownersOf, refOf, type ObjectRef } from '../../kube/metadata.ts';
import { isPodFinished } from '../../kube/pods.ts';
import { PODS } from '../../kube/resources.ts';
import { type Nodes, perNodes } from './node-sets.ts';

export interface Holder {
  owner: Pick<ObjectRef, 'kind' | 'namespace' | 'name'>;
  amount: bigint;
}

/** Other namespaces' pods are read node by node, as a list of them all may be very large. */
export const MAX_NODES_READ = 10;

export const podsOnNodeRequest = (node: JsonObject): ListRequest => ({
  ...{ type: 'list', resource: PODS, optional: true },
  fieldSelector: `spec.nodeName=${nameOf(node)}`,
});

const jobsByPod = memoize(
  ({ jobs }: Inventory) => new Map(jobs.flatMap((job) => job.pods.map(({ raw }) => [raw, outermostOf(job)] as const))),
);

const isOwnedBy = (pod: JsonObject, ...kinds: string[]): boolean =>
  ownersOf(pod).some(({ kind }) => kinds.includes(kind));

const isBareService = (pod: JsonObject): boolean =>
  ownersOf(pod).length === 0 && (at(pod, 'spec', 'restartPolicy') ?? 'Always') === 'Always';

export class Occupants {
  readonly #inventory: Inventory;
  readonly #byNode: Map<unknown, JsonObject[]>;
  readonly #holders = perNodes((nodes, resource) => this.#findHolders(nodes, resource));
  readonly #shares = new Map<string, (Holder & { name: string })[]>();
  /** DaemonSet and static pods, which stay as long as their node. */
  readonly daemons: JsonObject[];
  /** The pods of Deployments and StatefulSets, and bare pods that always restart, which do not end by themselves. */
  readonly services: JsonObject[];

  /** `planned` are pods that do not exist yet, each with a node. */
  constructor({ inventory, evidence }: Context, requests: readonly ListRequest[], planned: readonly JsonObject[] = []) {
    const read = [
      ...inventory.graph.ofKind(PODS.kind),
      ...requests.flatMap((request) => evidence.value(request) ?? []),
    ];
    const placed = read.filter((pod) => at(pod, 'spec', 'nodeName') && !isPodFinished(pod));
    const pods = requests.length > 0 ? uniqueBy(placed, (pod) => `${namespaceOf(pod) ?? ''}/${nameOf(pod)}`) : placed;
    this.#inventory = inventory;
    this.#byNode = groupBy([...pods, ...planned], (pod) => at(pod, 'spec', 'nodeName'));
    this.daemons = pods.filter((pod) => isOwnedBy(pod, 'DaemonSet', 'Node'));
    this.services = pods.filter((pod) => isOwnedBy(pod, 'ReplicaSet', 'StatefulSet') || isBareService(pod));
  }

  podsOn(node: JsonObject): readonly JsonObject[] {
    return this.#byNode.get(nameOf(node)) ?? [];
  }

  /** Who holds the resource on these nodes, the largest first. */
  holdersOf(resource: string, nodes: Nodes): Holder[] {
    return this.#holders(nodes, resource);
  }

  #findHolders(nodes: Nodes, resource: string): Holder[] {
    const shares = nodes.flatMap((node) =>
      cached(this.#shares, `${resource} ${nameOf(node)}`, () => this.#sharesOn(node, resource)),
    );
    return [...groupBy(shares, ({ name }) => name).values()]
      .map((same) => ({ owner: same[0].owner, amount: same.reduce((total, { amount }) => total + amount, 0n) }))
      .sort((first, second) => Number(second.amount - first.amount));
  }

  #sharesOn(node: JsonObject, resource: string): (Holder & { name: string })[] {
    return this.podsOn(node).flatMap((pod) => {
      const amount = amountsOfPod(pod.spec, 'requests', (name) => name === resource).get(resource) ?? 0n;
      const owner = amount > 0n && this.#ownerOf(pod);
      return owner ? { owner, name: describeRef(owner), amount } : [];
    });
  }

  #ownerOf(pod: JsonObject): Holder['owner'] {
    return jobsByPod(this.#inventory).get(pod)?.ref ?? { ...refOf(pod), ...ownersOf(pod)[0] };
  }
}

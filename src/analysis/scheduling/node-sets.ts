// Subsets of the nodes. Pods of many shapes share a few of them, so each is made once and known by its identity.
import { groupBy } from '../../base/collections.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { cached, memoize } from '../../base/memoize.ts';
import type { Amounts } from '../../kube/amounts.ts';
import { labelOf } from '../../kube/metadata.ts';
import { allocatableOf } from './nodes.ts';

export type Nodes = readonly JsonObject[];

/** Caches a pure function of some nodes and a word. */
export function perNodes<Value>(compute: (nodes: Nodes, key: string) => Value): (nodes: Nodes, key: string) => Value {
  const caches = memoize<Nodes, Map<string, Value>>(() => new Map());
  return (nodes, key) => cached(caches(nodes), key, () => compute(nodes, key));
}

/** The list itself if all pass, so that what is known about it stays known. */
export function narrowed(nodes: Nodes, passes: (node: JsonObject) => unknown): Nodes {
  const passing = nodes.filter(passes);
  return passing.length === nodes.length ? nodes : passing;
}

export const amountOn = (node: JsonObject, resource: string): bigint => allocatableOf(node).get(resource) ?? 0n;

/** By the value of a label. */
export const domainsOf = perNodes((nodes, key) => groupBy(nodes, (node) => labelOf(node, key)));

export const totalOn = perNodes((nodes, resource) => nodes.reduce((all, node) => all + amountOn(node, resource), 0n));

/** The different amounts that the nodes have, the smallest first. */
export const sizesOn = perNodes((nodes, resource) =>
  [...new Set(nodes.map((node) => amountOn(node, resource)))].sort((first, second) => (first < second ? -1 : 1)),
);

const subsetsBySize = perNodes(() => new Map<number, Nodes>());

/** All requests that lie between the same two sizes get the same list. */
export function offering(nodes: Nodes, resource: string, requested: bigint): Nodes {
  const sizes = sizesOn(nodes, resource);
  let [low, high] = [0, sizes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sizes[middle] ?? 0n) < requested) low = middle + 1;
    else high = middle;
  }
  return cached(subsetsBySize(nodes, resource), low, () =>
    narrowed(nodes, (node) => amountOn(node, resource) >= requested),
  );
}

/** Those that could hold one such pod. */
export const withRoomFor = (requests: Amounts, nodes: Nodes): Nodes =>
  [...requests].reduce((left, [resource, amount]) => offering(left, resource, amount), nodes);

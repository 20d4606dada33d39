import { groupBy } from '../../base/collections.ts';
import { at, isObject, type Json } from '../../base/json/value.ts';
import type { StructType } from '../../decode/types.ts';

// What identifies a list item, where that is not `name`. Most are Kubernetes' merge keys.
const IDENTITY_FIELDS = new Map([
  ['ContainerPort', 'containerPort'],
  ['ContainerResizePolicy', 'resourceName'],
  ['DownwardAPIVolumeFile', 'path'],
  ['HostAlias', 'ip'],
  ['KeyToPath', 'path'],
  ['LabelSelectorRequirement', 'key'],
  ['NodeSelectorRequirement', 'key'],
  ['PodReadinessGate', 'conditionType'],
  ['Toleration', 'key'],
  ['TopologySpreadConstraint', 'topologyKey'],
  ['VolumeDevice', 'devicePath'],
  ['VolumeMount', 'mountPath'],
]);

// Trying every pair is quadratic, so larger groups of like items pair up in order.
const MAX_PAIRS_TRIED = 900;

/**
 * For each wanted item, the index of the actual item that stands for it, if any does. `distance` settles which of
 * several items with one identity belong together.
 */
export function pairItems(
  wanted: readonly Json[],
  actual: readonly Json[],
  type: StructType,
  distance: (wanted: Json, actual: Json) => number,
): (number | undefined)[] {
  const field = IDENTITY_FIELDS.get(type.name) ?? (type.fields.has('name') ? 'name' : undefined);
  const identity = (item: Json | undefined): unknown => (field ? at(item, field) || '' : shapeOf(item, type));
  const pairs = new Array<number | undefined>(wanted.length).fill(undefined);
  if (isInSameOrder(wanted, actual, identity)) return pairs.map((_, index) => index);
  const candidates = groupBy(actual.keys(), (index) => identity(actual[index]));

  for (const [key, indexes] of groupBy(wanted.keys(), (index) => identity(wanted[index]))) {
    const others = candidates.get(key) ?? [];
    const combinations = indexes.length * others.length;
    if (combinations <= 1 || combinations > MAX_PAIRS_TRIED) {
      indexes.forEach((index, position) => (pairs[index] = others[position]));
      continue;
    }
    const taken = new Set<number>();
    const ranked = indexes
      .flatMap((from) => others.map((to) => ({ from, to, cost: distance(wanted[from] ?? null, actual[to] ?? null) })))
      .sort((first, second) => first.cost - second.cost);
    for (const { from, to } of ranked) {
      if (pairs[from] === undefined && !taken.has(to)) taken.add((pairs[from] = to));
    }
  }

  if (type.name === 'Container') pairUnnamedContainers(wanted, actual, pairs);
  return pairs;
}

/** The usual case: the actual list starts with the wanted items, and no two of its items are alike. */
const isInSameOrder = (wanted: readonly Json[], actual: readonly Json[], identity: (item?: Json) => unknown): boolean =>
  wanted.length <= actual.length &&
  wanted.every((item, index) => identity(item) === identity(actual[index])) &&
  (actual.length < 2 || new Set(actual.map(identity)).size === actual.length);

/** Items such as `envFrom` sources have no name, but are one of several alternatives. */
function shapeOf(item: Json | undefined, type: StructType): string {
  if (!isObject(item) || !['EnvFromSource', 'VolumeProjection'].includes(type.name)) return '';
  return Object.keys(item).find((key) => isObject(item[key])) ?? '';
}

/** An operator may name a container itself. Position then tells, unless the images say that it is another one. */
function pairUnnamedContainers(wanted: readonly Json[], actual: readonly Json[], pairs: (number | undefined)[]): void {
  const taken = new Set(pairs);
  wanted.forEach((container, index) => {
    if (pairs[index] !== undefined || index >= actual.length || taken.has(index)) return;
    const image = at(container, 'image');
    if (!at(container, 'name') || !image || (index === 0 && image === at(actual[index], 'image'))) pairs[index] = index;
  });
}

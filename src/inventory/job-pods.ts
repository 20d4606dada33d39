// Which objects are jobs, and which pods are whose.
import { groupBy } from '../base/collections.ts';
import type { JsonObject } from '../base/json/value.ts';
import { memoize } from '../base/memoize.ts';
import type { JobKind, OperatorProfile, Role } from '../kinds/kind.ts';
import type { KindRegistry } from '../kinds/registry.ts';
import * as meta from '../kube/metadata.ts';
import { WORKLOADS } from '../kube/resources.ts';
import type { OwnerGraph } from './owner-graph.ts';

type FoundPod = ReturnType<OwnerGraph['descendantsOf']>[number];

const MAX_CHAIN_LENGTH = 8;

interface Scope {
  graph: OwnerGraph;
  registry: KindRegistry;
}

/** Undefined for other objects, and for a workload that is only a part of another job, or of one in quarantine. */
export function jobKindOf(registry: KindRegistry, object: JsonObject): JobKind | undefined {
  const kind = registry.ofObject(object);
  if (!kind?.isBuiltIn) return kind;
  const isPart = meta
    .ownersOf(object)
    .some((owner) =>
      registry.of(owner)?.profiles.some(({ pods: { workloads } }) => workloads.some((name) => name === kind.kind)),
    );
  return isPart || meta.labelOf(object, meta.QUARANTINED_FROM) ? undefined : kind;
}

export function podsOf(job: JsonObject, kind: JobKind, scope: Scope): FoundPod[] {
  if (meta.uidOf(job) === undefined || kind.makes) return [];
  const takesAll = kind.profiles[0].pods.ownsNestedPods;
  const owned = scope.graph
    .descendantsOf(job)
    .filter(
      ({ object, via }) =>
        meta.kindOf(object) === 'Pod' && (takesAll ?? !via.some((owner) => jobKindOf(scope.registry, owner))),
    );
  const labelled = new Set(kind.profiles.flatMap((profile) => labelledFor(job, profile, scope)));
  return [...owned, ...[...labelled].map((object) => ({ object, via: [] }))];
}

/** The first owner that was not read, or null if the chain ends at a pod with no owner. */
function gapAbove(pod: JsonObject, { graph, registry }: Scope): meta.OwnerRef | null | undefined {
  let object = pod;
  for (let steps = 0; steps < MAX_CHAIN_LENGTH; steps++) {
    const [owner] = meta.ownersOf(object);
    if (!owner) return meta.kindOf(object) === 'Pod' ? null : undefined;
    const found = graph.get(owner.uid);
    if (!found) return owner;
    if (jobKindOf(registry, found)) return undefined;
    object = found;
  }
  return undefined;
}

/** A dump of jobs and pods alone, or a user who may not list StatefulSets, leaves a gap in the owner chain. */
const straysIn = memoize((scope: Scope) =>
  groupBy(
    scope.graph.ofKind('Pod').flatMap((pod) => {
      const gap = gapAbove(pod, scope);
      return gap === undefined ? [] : { pod, gap };
    }),
    ({ pod }) => meta.namespaceOf(pod),
  ),
);

const strayIndexes = memoize<
  object,
  Map<string, Map<string | undefined, { pod: JsonObject; gap: meta.OwnerRef | null }[]>>
>(() => new Map());

function labelledFor(job: JsonObject, profile: OperatorProfile, scope: Scope): JsonObject[] {
  const strays = straysIn(scope).get(meta.namespaceOf(job));
  if (!strays) return [];
  const indexes = strayIndexes(strays);
  const byName =
    indexes.get(profile.detection.labels.job) ??
    groupBy(strays, ({ pod }) => meta.labelOf(pod, profile.detection.labels.job));
  indexes.set(profile.detection.labels.job, byName);
  const couldBeOwn = (gap: meta.OwnerRef | null): boolean => {
    if (gap === null || gap.kind === 'Pod') return profile.pods.findsPodsByLabel === true;
    return (
      (Object.hasOwn(WORKLOADS, gap.kind) && profile.pods.workloads.length > 0) ||
      profile.pods.nests === 'any' ||
      (profile.pods.nests?.includes(gap.kind) ?? false)
    );
  };
  return (byName.get(meta.nameOf(job)) ?? [])
    .filter(({ pod, gap }) => couldBeOwn(gap) && (meta.createdAt(pod) ?? Infinity) >= (meta.createdAt(job) ?? 0))
    .map(({ pod }) => pod);
}

/** `object` is a pod or a workload's template. */
export function roleOf(object: JsonObject, job: JsonObject, kind: JobKind, roles: readonly Role[]): Role | undefined {
  const [
    {
      pods: { roleOf: ownWay },
    },
  ] = kind.profiles;
  if (ownWay) return ownWay(object, roles, job);
  for (const {
    detection: { labels },
  } of kind.profiles) {
    const label = labels.role && meta.labelOf(object, labels.role)?.toLowerCase();
    const role = label ? roles.find(({ name }) => name.toLowerCase() === label) : undefined;
    if (role) return role;
  }
  const named = roles.find(({ name }) =>
    `${meta.nameOf(object)}-`.startsWith(`${meta.nameOf(job)}-${name.toLowerCase()}-`),
  );
  const hasRoleLabel = kind.profiles.some(
    ({ detection: { labels } }) => labels.role && meta.labelOf(object, labels.role),
  );
  return named ?? (roles.length === 1 && !hasRoleLabel ? roles[0] : undefined);
}

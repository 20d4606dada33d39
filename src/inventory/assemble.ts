import { groupBy } from '../json/group.ts';
import { parseJson } from '../json/lossless.ts';
import { isObject, type Json, type JsonObject } from '../json/value.ts';
import type { JobKind, Role } from '../kinds/kind.ts';
import { findKind, WORKLOADS } from '../kinds/registry.ts';
import * as meta from '../objects/metadata.ts';
import type { Job, JobPod, OperatorMatch, Written } from './job.ts';
import { imagesOf, matchByNeighbours, matchOperator } from './operator-match.ts';
import type { OwnerGraph } from './owner-graph.ts';
import type { Snapshot } from './snapshot.ts';

type Context = Pick<Snapshot, 'origins' | 'podsKnown'> & { manifests?: readonly Written[] };

/** Finds the jobs among the objects, with their pods and their operators. */
export function assembleJobs(graph: OwnerGraph, { origins, podsKnown, manifests = [] }: Context): Job[] {
  const strays = groupBy(
    graph.ofKind('Pod').filter((pod) => hasUnreadWorkload(pod, graph)),
    meta.namespaceOf,
  );
  const drafts = graph.objects.flatMap((raw) => {
    const kind = findKind(meta.groupOf(raw), meta.kindOf(raw));
    if (!kind) return [];
    const children = graph.childrenOf(raw);
    const owned = graph.descendantsOf(raw).filter(({ object }) => meta.kindOf(object) === 'Pod');
    const labelled = meta.uidOf(raw) ? podsLabelledFor(raw, kind, strays.get(meta.namespaceOf(raw)) ?? []) : [];
    const pods = [...owned, ...labelled.map((object) => ({ object, via: [] }))];
    return { raw, kind, children, pods, match: matchOperator(kind, raw, children, pods[0]?.object) };
  });

  // Keyed by the version's first profile. The newest job that shows a sign knows best who serves it today.
  const signs = new Map<unknown, OperatorMatch>();
  const byAge = drafts
    .filter(({ match }) => match.basis)
    .map((draft) => ({ ...draft, time: meta.createdAt(draft.raw) ?? 0 }));
  for (const { kind, match } of byAge.sort((first, second) => first.time - second.time)) {
    signs.set(
      kind.profiles.find(({ version }) => version === match.profile.version),
      match,
    );
  }
  let images: string[] | undefined;
  const readImages = (): string[] => (images ??= imagesOf([...graph.ofKind('Deployment'), ...graph.ofKind('Pod')]));
  const manifestsByName = groupBy(manifests, ({ raw }) => meta.nameOf(raw));

  return drafts.map(({ raw, kind, children, pods, match }) => {
    const operator = matchByNeighbours(match, readImages, signs.get(match.profile));
    const roles = operator.profile.roles(raw);
    const stored = meta.uidOf(raw) !== undefined;
    const jobPods = pods.map(({ object, via }): JobPod => ({
      raw: object,
      via,
      role: roleOf(object, raw, kind, roles),
    }));
    return {
      ...{ raw, kind, operator, roles, stored, children, podsKnown },
      ref: meta.refOf(raw),
      state: operator.profile.state(
        raw,
        jobPods.map((pod) => pod.raw),
      ),
      pods: jobPods,
      origin: origins?.get(raw),
      written: stored ? (manifestFor(raw, manifestsByName.get(meta.nameOf(raw)) ?? []) ?? lastApplied(raw)) : undefined,
    };
  });
}

/** A dump of jobs and pods alone, or a user who may not list StatefulSets, leaves a gap in the owner chain. */
function hasUnreadWorkload(pod: JsonObject, graph: OwnerGraph): boolean {
  return meta.ownersOf(pod).some(({ kind, uid }) => Object.hasOwn(WORKLOADS, kind) && !graph.get(uid));
}

function podsLabelledFor(job: JsonObject, kind: JobKind, strays: readonly JsonObject[]): JsonObject[] {
  const profiles = kind.profiles.filter(({ workloads }) => workloads.length > 0);
  if (profiles.length === 0) return [];
  const name = meta.nameOf(job);
  return strays.filter(
    (pod) =>
      profiles.some(({ labels }) => meta.labelOf(pod, labels.job) === name) &&
      (meta.createdAt(pod) ?? Infinity) >= (meta.createdAt(job) ?? 0),
  );
}

/** `object` is a pod or a workload's template. */
export function roleOf(object: JsonObject, job: JsonObject, kind: JobKind, roles: readonly Role[]): Role | undefined {
  for (const { labels } of kind.profiles) {
    const label = labels.role && meta.labelOf(object, labels.role)?.toLowerCase();
    const role = label ? roles.find(({ name }) => name.toLowerCase() === label) : undefined;
    if (role) return role;
  }
  const named = roles.find(({ name }) =>
    `${meta.nameOf(object)}-`.startsWith(`${meta.nameOf(job)}-${name.toLowerCase()}-`),
  );
  const hasRoleLabel = kind.profiles.some(({ labels }) => labels.role && meta.labelOf(object, labels.role));
  return named ?? (roles.length === 1 && !hasRoleLabel ? roles[0] : undefined);
}

/** A manifest without a namespace matches by kind and name. */
export function manifestFor(job: JsonObject, manifests: readonly Written[]): Written | undefined {
  const sameName = manifests.filter(
    ({ raw }) =>
      meta.kindOf(raw) === meta.kindOf(job) &&
      meta.groupOf(raw) === meta.groupOf(job) &&
      meta.nameOf(raw) === meta.nameOf(job),
  );
  const inNamespace = (namespace: string | undefined): Written | undefined =>
    sameName.findLast(({ raw }) => meta.namespaceOf(raw) === namespace);
  return inNamespace(meta.namespaceOf(job)) ?? inNamespace(undefined);
}

function lastApplied(job: JsonObject): Written | undefined {
  const annotation = meta.annotationOf(job, meta.LAST_APPLIED);
  if (annotation === undefined) return undefined;
  let raw: Json;
  try {
    raw = parseJson(annotation);
  } catch {
    return undefined;
  }
  // A job copied from another carries that one's annotation.
  const isOwn = isObject(raw) && meta.nameOf(raw) === meta.nameOf(job) && meta.kindOf(raw) === meta.kindOf(job);
  return isOwn && isObject(raw) ? { raw, from: 'last-applied' } : undefined;
}

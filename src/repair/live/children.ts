import { groupBy } from '../../base/collections.ts';
import { at, listAt, stringAt, type JsonObject } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { RequestError } from '../../cluster/errors.ts';
import { listFirstWorking } from '../../cluster/list.ts';
import type { Job } from '../../inventory/job.ts';
import { OwnerGraph } from '../../inventory/owner-graph.ts';
import {
  apiVersionOf,
  kindOf,
  labelOf,
  nameOf,
  ownersOf,
  QUARANTINED_FROM,
  uidOf,
  type ObjectRef,
} from '../../kube/metadata.ts';
import { isPodFinished } from '../../kube/pods.ts';
import { EVENTS } from '../../kube/resources.ts';
import type { Child } from '../../store/stored-plan.ts';
import { isRunningPod, withDescendants } from '../effects/forecast.ts';
import type { Plan } from '../plan.ts';

export interface NamespaceListing {
  /** Metadata only, so no Secret's contents are ever read. */
  objects: JsonObject[];
  /** The kinds that could not be listed. */
  unlisted: string[];
}

export function childKindsOf({ operator: { candidates } }: Job): string[] {
  return [...new Set(['Pod', ...candidates.flatMap(({ pods: { workloads, creates } }) => [...workloads, ...creates])])];
}

/** Everything in a namespace that could have an owner. Anything can, so every kind is listed. */
export const listNamespace = (cluster: Cluster, namespace: string): Promise<NamespaceListing> =>
  cluster.shared.read(['every kind', namespace], () => listEveryKind(cluster, namespace));

export const graphOf = memoize(({ objects }: NamespaceListing) => new OwnerGraph(objects));

async function listEveryKind({ client, discovery }: Cluster, namespace: string): Promise<NamespaceListing> {
  const listing: NamespaceListing = { objects: [], unlisted: [] };
  const tolerate =
    (what: string) =>
    (error: unknown): never[] => {
      if (!(error instanceof RequestError)) throw error;
      listing.unlisted.push(what);
      return [];
    };
  const groups = await discovery.groupNames();
  const served = await Promise.all(groups.map((group) => discovery.resourcesIn(group).catch(tolerate(group))));
  const candidates = served
    .flat()
    .filter(
      ({ namespaced, verbs, kind }) =>
        namespaced && verbs.includes('list') && verbs.includes('delete') && kind !== EVENTS.kind,
    );
  const listings = [...groupBy(candidates, ({ group, plural }) => `${plural}.${group}`).values()].map((versions) =>
    listFirstWorking(client, versions, { namespace, metadataOnly: true, quiet: true }).then(
      ({ items }) => items,
      tolerate(versions[0].kind),
    ),
  );
  listing.objects = (await Promise.all(listings)).flat();
  return listing;
}

export const ownerReferenceTo = (object: JsonObject, uid: string | null): JsonObject | undefined =>
  listAt(object, 'metadata', 'ownerReferences').find((owner): owner is JsonObject => at(owner, 'uid') === uid);

/** The job's pods that have no owner, and that no garbage collector knows to be its own. */
export const loosePodsOf = (job: Job): JsonObject[] =>
  job.pods.map(({ raw }) => raw).filter((pod) => ownersOf(pod).length === 0);

/** The places in a listing of the objects that have a uid, are owned by it, or are marked as left behind by it. */
const placesByUid = memoize((objects: readonly JsonObject[]) => {
  const pairs = objects.flatMap((object, place) =>
    [uidOf(object), labelOf(object, QUARANTINED_FROM), ...ownersOf(object).map(({ uid }) => uid)].map((uid) => ({
      uid,
      place,
    })),
  );
  return groupBy(pairs, ({ uid }) => uid);
});

/** What the job owns, and what it owned before an interrupted quarantine cut it loose. */
export function childrenIn(
  { objects }: NamespaceListing,
  { uid, apiVersion }: Plan['object'],
  loose: readonly JsonObject[] = [],
): Child[] {
  const looseUids = new Set(loose.map(uidOf));
  const places = new Set(
    [uid ?? '', ...looseUids].flatMap((one) => placesByUid(objects).get(one) ?? []).map(({ place }) => place),
  );
  const related = [...places]
    .sort((first, second) => first - second)
    .flatMap((place) => objects.slice(place, place + 1));
  return related.flatMap((object) => {
    const reference = ownerReferenceTo(object, uid);
    if (!reference && labelOf(object, QUARANTINED_FROM) !== uid && !looseUids.has(uidOf(object))) return [];
    return {
      ...{ apiVersion: apiVersionOf(object), kind: kindOf(object), name: nameOf(object), uid: uidOf(object) ?? '' },
      ownerApiVersion: stringAt(reference, 'apiVersion') ?? apiVersion,
      controller: !reference || reference.controller === true,
      blockOwnerDeletion: !reference || reference.blockOwnerDeletion === true,
    };
  });
}

/** The children of a job that is in the cluster. */
export function childrenOf(job: Job, listing: NamespaceListing): Child[] {
  const running = new Set(job.pods.filter(({ raw }) => !isPodFinished(raw)).map(({ raw }) => uidOf(raw)));
  return childrenIn(listing, job.ref, loosePodsOf(job)).map((child) =>
    running.has(child.uid) ? { ...child, running: true } : child,
  );
}

const markedIn = memoize((graph: OwnerGraph) => groupBy(graph.objects, (object) => labelOf(object, QUARANTINED_FROM)));

export const leftBy = ({ uid }: ObjectRef, graph: OwnerGraph): JsonObject[] =>
  withDescendants(graph, markedIn(graph).get(uid ?? '') ?? []);

/** The running pods that a quarantined job left behind, directly or in its workloads. */
export const podsLeftBy = (ref: ObjectRef, graph: OwnerGraph): JsonObject[] => leftBy(ref, graph).filter(isRunningPod);

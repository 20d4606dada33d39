// What a job holds besides its pods: quota and PVCs. A scan for findings reads neither.
import type { JsonObject } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { ifRequestFails } from '../../cluster/errors.ts';
import { listFirstWorking } from '../../cluster/list.ts';
import { OwnerGraph } from '../../inventory/owner-graph.ts';
import { QUEUE_SYSTEMS, reservationOf } from '../../kinds/queue-registry.ts';
import type { QueueSystem, Reservation } from '../../kinds/queue.ts';
import { isTerminating, ownersOf, uidOf } from '../../kube/metadata.ts';
import { CLAIMS, resourceId, type ResourceName } from '../../kube/resources.ts';

export interface Reservations {
  reservations: Reservation[];
  /** Installed, but not readable by this user. */
  unreadable: QueueSystem[];
}

export interface Holdings extends Reservations {
  /** What the scan read, and the claims. */
  graph: OwnerGraph;
  areClaimsListed: boolean;
}

/** Empty if the cluster does not serve the resource, and undefined if it cannot be listed. */
export async function listIfAllowed(
  { client, discovery, shared }: Cluster,
  resource: ResourceName,
  options: { namespace: string | undefined; metadataOnly?: boolean },
): Promise<JsonObject[] | undefined> {
  const versions = await discovery.versionsOf(resource).catch(ifRequestFails(undefined));
  if (!versions?.length) return versions && [];
  const listing = shared.read(['list', resourceId(resource), options], () =>
    listFirstWorking(client, versions, { ...options, quiet: true }),
  );
  return listing.then(({ items }) => items, ifRequestFails(undefined));
}

const readReservations = (cluster: Cluster, namespace: string | undefined): Promise<Reservations> =>
  cluster.shared.read(['reservations', namespace], () => listReservations(cluster, namespace));

async function listReservations(cluster: Cluster, namespace: string | undefined): Promise<Reservations> {
  const lists = await Promise.all(QUEUE_SYSTEMS.map(({ resource }) => listIfAllowed(cluster, resource, { namespace })));
  return {
    reservations: lists.flatMap((objects = []) => objects.flatMap((object) => reservationOf(object) ?? [])),
    unreadable: QUEUE_SYSTEMS.filter((_, index) => !lists[index]),
  };
}

type Objects = readonly JsonObject[];
const NONE: Objects = [];

/** Once for all the plans that share these reads. */
const merged = memoize((scanned: OwnerGraph) =>
  memoize((others: Objects) =>
    memoize((claims: Objects) => {
      const byUid = new Map([...others, ...claims, ...scanned.objects].map((object) => [uidOf(object), object]));
      return new OwnerGraph([...byUid.values()]);
    }),
  ),
);

/** `others` are further objects, such as a namespace listing, of which those that the scan lacks are taken. */
export async function readHoldings(
  cluster: Cluster,
  namespace: string | null,
  scanned: OwnerGraph,
  others: Objects = NONE,
): Promise<Holdings> {
  const [claims, reservations] = await Promise.all([
    namespace ? listIfAllowed(cluster, CLAIMS, { namespace, metadataOnly: true }) : NONE,
    namespace ? readReservations(cluster, namespace) : { reservations: [], unreadable: [] },
  ]);
  return { ...reservations, graph: merged(scanned)(others)(claims ?? NONE), areClaimsListed: claims !== undefined };
}

export interface QuarantinedHoldings extends Reservations {
  /** Undefined if they cannot be listed. */
  claims: JsonObject[] | undefined;
}

export async function readQuarantinedHoldings(
  cluster: Cluster,
  namespace: string | undefined,
): Promise<QuarantinedHoldings> {
  const [claims, reservations] = await Promise.all([
    listIfAllowed(cluster, CLAIMS, { namespace, metadataOnly: true }),
    readReservations(cluster, namespace),
  ]);
  return { ...reservations, claims };
}

/** Those that are, or belong to, one of these objects. */
export function reservationsOf(
  { reservations }: Reservations,
  objects: readonly { uid: string | null | undefined }[],
): Reservation[] {
  const uids = new Set(objects.map(({ uid }) => uid));
  return reservations.filter(
    ({ raw }) => !isTerminating(raw) && (uids.has(uidOf(raw)) || ownersOf(raw).some(({ uid }) => uids.has(uid))),
  );
}

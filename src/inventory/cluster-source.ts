import type { ServedResource } from '../cluster/discovery.ts';
import { PODS, type Cluster } from '../cluster/cluster.ts';
import { hasStatus, NetworkError, RequestError } from '../cluster/errors.ts';
import { listFirstWorking, type Listing, type ListOptions } from '../cluster/list.ts';
import type { Endpoint } from '../cluster/paths.ts';
import { UserError } from '../errors.ts';
import type { JsonObject } from '../json/value.ts';
import type { JobKind, ResourceName } from '../kinds/kind.ts';
import { findKind, resourceId, withNestedKinds } from '../kinds/registry.ts';
import { WORKLOADS } from '../kinds/resources.ts';
import { listed } from '../text/phrases.ts';
import { mergeSkipped } from './evidence.ts';
import type { Query } from './inventory.ts';
import type { Skipped, Snapshot } from './snapshot.ts';

/** A snapshot, with the listings that a watch can go on from. */
export interface ClusterSnapshot extends Snapshot {
  listings: readonly Listing[];
}

export const FORBIDDEN = 'forbidden';

export function describeFailure(error: RequestError): string {
  return hasStatus(error, 403) && /cannot \w+ (resource|path)/.test(error.message) ? FORBIDDEN : error.message;
}

/** For a job kind, the versions we know come first, newest first, since an older one may show less of the object. */
export async function endpointsOf(
  cluster: Cluster,
  resource: Pick<ResourceName, 'group' | 'kind'>,
): Promise<ServedResource[]> {
  const served = await cluster.discovery.versionsOf(resource);
  const known = findKind(resource.group, resource.kind)?.profiles.map(({ version }) => version) ?? [];
  const rank = ({ version }: Endpoint): number => (known.includes(version) ? known.indexOf(version) : known.length);
  return served.toSorted((first, second) => rank(first) - rank(second));
}

/** Reads the selected kinds, their workloads and the pods. One that fails never hides the others. */
export async function readCluster(
  cluster: Cluster,
  { selection, namespace }: Pick<Query, 'selection' | 'namespace'>,
  onObject: () => void = () => undefined,
): Promise<ClusterSnapshot> {
  const skipped: Skipped[] = [];
  const failures: RequestError[] = [];
  const listings: Listing[] = [];
  const scope = namespace ?? 'all namespaces';
  const options: ListOptions = { namespace, keep: (item: JsonObject) => (onObject(), item) };

  async function attempt<Result>(resource: ResourceName, task: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await task();
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      skipped.push({ what: `${resourceId(resource)} in ${scope}`, reason: describeFailure(error) });
      if (!hasStatus(error, 403)) failures.push(error);
      return undefined;
    }
  }

  const reads = new Map<string, Promise<Listing | undefined>>();
  /** A resource can be both a kind of job and another kind's workload. */
  function read(
    resource: ResourceName,
    versions: readonly Endpoint[],
    namespaced = true,
  ): Promise<Listing | undefined> {
    const started = reads.get(resourceId(resource)) ?? readOnce(resource, versions, namespaced);
    reads.set(resourceId(resource), started);
    return started;
  }

  async function readOnce(
    resource: ResourceName,
    versions: readonly Endpoint[],
    namespaced: boolean,
  ): Promise<Listing | undefined> {
    const scoped = { ...options, namespace: namespaced ? namespace : undefined };
    const listing = await attempt(resource, () => listFirstWorking(cluster.client, versions, scoped));
    if (listing) listings.push(listing);
    if (listing?.fallback) {
      const reason = `listed as ${listing.endpoint.version} instead: ${listing.fallback.reason}`;
      skipped.push({ what: `${resourceId(resource)} as ${listing.fallback.version}`, reason });
    }
    return listing;
  }

  await cluster.discovery.groupNames();
  const kinds = withNestedKinds(selection.kinds);
  const endpoints = await Promise.all(kinds.map((kind) => attempt(kind, () => endpointsOf(cluster, kind))));
  const [served = [], nested = []] = [true, false].map((wanted) =>
    kinds.filter((kind, index) => endpoints[index]?.length !== 0 && selection.kinds.includes(kind) === wanted),
  );
  if (served.length === 0 && selection.kindsNamed) {
    throw new UserError(`this cluster has no ${listed(selection.kinds.map(resourceId), 3, 'or')}`, [
      'Check the context, and that the operator and its CRD are installed.',
    ]);
  }

  async function readKind(kind: JobKind): Promise<boolean> {
    const versions = endpoints[kinds.indexOf(kind)];
    if (!versions) return false;
    const listing = await read(kind, versions, versions[0]?.namespaced);
    if (!listing) return false;
    // Even without jobs, as a quarantined one leaves its workloads behind.
    const profiles = kind.profiles.filter((profile) => versions.some(({ version }) => version === profile.version));
    const workloads = profiles.flatMap((profile) => profile.workloads.map((name) => WORKLOADS[name]));
    await Promise.all(workloads.map((workload) => read(workload, [{ ...workload, version: 'v1' }])));
    return true;
  }

  const [pods, readable] = await Promise.all([
    read(PODS, [PODS]),
    Promise.all(served.map(readKind)),
    Promise.all(nested.map(readKind)),
  ]);
  if (served.length > 0 && !readable.includes(true)) throw nothingReadable(served, skipped, failures, namespace);
  return {
    from: 'cluster',
    objects: listings.flatMap(({ items }) => items),
    now: cluster.client.now(),
    podsKnown: pods !== undefined,
    skipped: mergeSkipped(skipped.sort((first, second) => (first.what < second.what ? -1 : 1))),
    incomplete: failures.length > 0,
    servesNoKind: served.every(({ profiles }) => profiles[0].decoding === 'server'),
    namespace,
    listings,
  };
}

function nothingReadable(
  kinds: readonly JobKind[],
  skipped: readonly Skipped[],
  [failure]: readonly RequestError[],
  namespace: string | undefined,
): UserError {
  if (failure instanceof NetworkError) return failure;
  if (failure) {
    const reasons = mergeSkipped(skipped).map(({ what, reason }) => `${what}: ${reason}`);
    return new UserError('no kind of job could be listed', [...reasons, "Try again, or tell the cluster's admin."]);
  }
  const where = namespace ? `in namespace ${namespace}` : 'across all namespaces';
  return new UserError(`listing ${listed(kinds.map(resourceId), 3, 'and')} ${where} is forbidden for this user`, [
    'Name a namespace that you have rights in with -n, or ask for the list verb on these resources.',
  ]);
}

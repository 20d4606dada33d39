import { UserError } from '../base/errors.ts';
import type { JsonObject } from '../base/json/value.ts';
import { listed } from '../base/text/phrases.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { Discovery, type ServedResource } from '../cluster/discovery.ts';
import { describeFailure, hasStatus, NetworkError, RequestError } from '../cluster/errors.ts';
import { listFirstWorking, type Listing, type ListOptions } from '../cluster/list.ts';
import type { Endpoint } from '../cluster/paths.ts';
import { mergeSkipped, type Skipped } from '../inventory/evidence.ts';
import type { Query } from '../inventory/inventory.ts';
import type { Coverage, Source } from '../inventory/source.ts';
import type { JobKind, OperatorProfile } from '../kinds/kind.ts';
import { PODS, resourceId, WORKLOADS, type ResourceName } from '../kube/resources.ts';
import { failedConversionIn } from '../kube/webhooks.ts';
import { clusterEvidence } from './cluster-evidence.ts';
import { endpointsOf } from './endpoints.ts';
import { sharingWithNeighbour, withoutSoleWriters } from './lean.ts';

/** A source, with the listings that a watch can go on from. */
export interface ClusterSource extends Source {
  listings: readonly Listing[];
}

export interface ScanOptions {
  onObject?: () => void;
  /** Leaves out what no rule reads. Not for objects that will be archived or shown. */
  lean?: boolean;
  /** Evidence may come from server dry-runs. */
  probe?: boolean;
}

type Versions = readonly (Endpoint & { namespaced?: boolean })[];
type Filter = Pick<ListOptions, 'labelSelector' | 'fieldSelector'>;

const keyOf = (resource: ResourceName, { labelSelector, fieldSelector }: Filter): string =>
  [resourceId(resource), labelSelector, fieldSelector].join(' ');

export const profilesServed = ({ profiles }: JobKind, versions: Versions): OperatorProfile[] =>
  profiles.filter((profile) => versions.some(({ version }) => version === profile.version));

const workloadsOf = (kind: JobKind, versions: Versions): Endpoint[] =>
  profilesServed(kind, versions).flatMap(({ pods }) =>
    pods.workloads.map((name) => ({ ...WORKLOADS[name], version: 'v1' })),
  );

/** Reads the selected kinds, their workloads and the pods. */
export async function readCluster(cluster: Cluster, query: Query, options: ScanOptions = {}): Promise<ClusterSource> {
  const scan = new Scan(cluster, query, options);
  const kinds = query.registry.withRelated(query.selection.kinds);
  // Pods take longest and need no discovery. If both fail, discovery says better what is wrong.
  const [jobs, pods] = [Promise.all(kinds.map((kind) => scan.readKind(kind))), scan.readPods()];
  pods.catch(() => undefined);
  await jobs;
  await scan.requireSomeKind();
  await pods;
  return scan.source();
}

/** The listings of one run. One that fails never hides the others. */
export class Scan {
  readonly #skipped: Skipped[] = [];
  readonly #failures: RequestError[] = [];
  readonly #serverErrors = new Set<string>();
  readonly #listings = new Map<string, Listing>();
  readonly #remembered: Discovery | undefined;
  readonly #fetches = new Map<string, Promise<Listing>>();
  readonly #reads = new Map<string, Promise<boolean>>();
  readonly #versions = new Map<JobKind, Promise<ServedResource[] | undefined>>();
  readonly #readable = new Set<JobKind>();
  readonly #unread = new Map<string, Coverage>();
  #servesNoKind = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly query: Query,
    private readonly options: ScanOptions,
  ) {
    this.#remembered = Discovery.remembered(cluster.client);
  }

  async readPods(filter: Filter = {}): Promise<void> {
    await this.#read(PODS, [PODS], filter);
  }

  /** Even without jobs, as a quarantined one leaves its workloads behind. */
  async readKind(kind: JobKind): Promise<void> {
    const jobs = this.readJobs(kind);
    // Should the jobs be forbidden, these listings do not count.
    for (const versions of [this.likelyVersionsOf(kind), this.#versionsOf(kind)]) {
      const fetch = (served: Versions = []): Promise<Listing[]> =>
        Promise.all(workloadsOf(kind, served).map((workload) => this.#fetch(workload, [workload], {})));
      versions.then(fetch).catch(() => undefined);
    }
    if (await jobs) await this.readWorkloads(kind);
  }

  async readJobs(kind: JobKind, filter: Filter = {}): Promise<boolean> {
    const discovered = this.#versionsOf(kind);
    this.#fetchOnAGuess(kind, filter).catch(() => undefined);
    const versions = await discovered;
    const readable = !!versions?.[0] && (await this.#read(kind, versions, filter));
    if (readable) this.#readable.add(kind);
    return readable;
  }

  async readWorkloads(kind: JobKind): Promise<void> {
    const workloads = workloadsOf(kind, (await this.#versionsOf(kind)) ?? []);
    await Promise.all(workloads.map((workload) => this.#read(workload, [workload])));
  }

  /** Going by the last run's discovery. It serves only to start a request sooner. */
  async likelyVersionsOf(kind: JobKind): Promise<ServedResource[]> {
    return this.#remembered ? endpointsOf({ discovery: this.#remembered }, kind).catch(() => []) : [];
  }

  /** After the jobs have been read: throws if the selection came to nothing that could be listed. */
  async requireSomeKind(): Promise<void> {
    const { selection, namespace } = this.query;
    const versions = await Promise.all(selection.kinds.map((kind) => this.#versionsOf(kind)));
    const served = selection.kinds.filter((_, index) => versions[index]?.length !== 0);
    if (served.length === 0 && selection.kindsNamed) {
      throw new UserError(`this cluster has no ${listed(selection.kinds.map(resourceId), 3, 'or')}`, [
        'Check the context, and that the operator and its CRD are installed.',
      ]);
    }
    if (served.length > 0 && !served.some((kind) => this.#readable.has(kind))) {
      throw nothingReadable(served, this.#skipped, this.#failures, namespace);
    }
    this.#servesNoKind = served.every(({ isBuiltIn }) => isBuiltIn);
  }

  source(): ClusterSource {
    // The order in which replies came must not show in the output.
    const listings = [...this.#listings]
      .sort(([first], [second]) => (first < second ? -1 : 1))
      .map(([, listing]) => listing);
    return {
      hasCluster: true,
      objects: listings.flatMap(({ items }) => items),
      now: this.cluster.client.now(),
      ask: clusterEvidence(this.cluster, this.options.probe ?? false),
      coverage: (resource) => this.#unread.get(resourceId(resource)) ?? 'complete',
      skipped: mergeSkipped(this.#skipped.toSorted((first, second) => (first.what < second.what ? -1 : 1))),
      failedConversions: [...this.#serverErrors].sort().flatMap((message) => failedConversionIn(message) ?? []),
      incomplete: this.#failures.length > 0,
      servesNoKind: this.#servesNoKind,
      namespace: this.query.namespace,
      listings,
    };
  }

  /** Undefined if discovery failed for this kind's group. */
  #versionsOf(kind: JobKind): Promise<ServedResource[] | undefined> {
    const ask = async (): Promise<ServedResource[] | undefined> => {
      await this.cluster.discovery.groupNames();
      return this.#attempt(kind, () => endpointsOf(this.cluster, kind));
    };
    const versions = this.#versions.get(kind) ?? ask();
    this.#versions.set(kind, versions);
    return versions;
  }

  /** Saves the wait for discovery. The listing counts only if discovery then asks for just the same. */
  async #fetchOnAGuess(kind: JobKind, filter: Filter): Promise<void> {
    const versions = await this.likelyVersionsOf(kind);
    if (versions[0]) await this.#fetch(kind, versions, filter);
  }

  /** Once, though a resource can be both a kind of job and another kind's workload. */
  #read(resource: ResourceName, versions: Versions, filter: Filter = {}): Promise<boolean> {
    const key = keyOf(resource, filter);
    const started = this.#reads.get(key) ?? this.#record(resource, key, this.#fetch(resource, versions, filter));
    this.#reads.set(key, started);
    return started;
  }

  #fetch(resource: ResourceName, versions: Versions, filter: Filter): Promise<Listing> {
    const { lean, onObject } = this.options;
    const namespace = versions[0]?.namespaced === false ? undefined : this.query.namespace;
    const key = [
      keyOf(resource, filter),
      ...versions.map((version) => `${version.version}/${version.plural}`),
      namespace,
    ].join(' ');
    const share = lean ? sharingWithNeighbour() : undefined;
    const options = {
      ...{ ...filter, namespace },
      trim: lean && resource === PODS ? withoutSoleWriters : undefined,
      keep: (item: JsonObject) => (onObject?.(), share?.(item) ?? item),
    };
    const listing = this.#fetches.get(key) ?? listFirstWorking(this.cluster.client, versions, options);
    this.#fetches.set(key, listing);
    return listing;
  }

  async #record(resource: ResourceName, key: string, fetched: Promise<Listing>): Promise<boolean> {
    const listing = await this.#attempt(resource, () => fetched);
    if (listing) this.#listings.set(key, listing);
    if (listing?.fallback) {
      this.#serverErrors.add(listing.fallback.reason);
      const reason = `listed as ${listing.endpoint.version} instead: ${listing.fallback.reason}`;
      this.#skipped.push({ what: `${resourceId(resource)} as ${listing.fallback.version}`, reason });
    }
    return listing !== undefined;
  }

  async #attempt<Result>(resource: ResourceName, task: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await task();
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      const what = `${resourceId(resource)} in ${this.query.namespace ?? 'all namespaces'}`;
      this.#serverErrors.add(error.message);
      this.#skipped.push({ what, reason: describeFailure(error) });
      this.#unread.set(resourceId(resource), hasStatus(error, 403) ? 'forbidden' : 'not-captured');
      if (!hasStatus(error, 403)) this.#failures.push(error);
      return undefined;
    }
  }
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

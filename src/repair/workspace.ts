import { RejectedError } from '../base/errors.ts';
import type { JsonObject } from '../base/json/value.ts';
import type { Reader } from '../base/text/shell.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ServedResource } from '../cluster/discovery.ts';
import { buildInventory, contextOf, type Context, type Inventory, type Query } from '../inventory/inventory.ts';
import type { Job, Written } from '../inventory/job.ts';
import type { Source } from '../inventory/source.ts';
import { anyKind } from '../kinds/any-kind.ts';
import type { KindRegistry } from '../kinds/registry.ts';
import { describeRef, splitApiVersion, type ObjectRef } from '../kube/metadata.ts';
import { resourceId } from '../kube/resources.ts';
import { clusterEvidence } from '../sources/cluster-evidence.ts';
import { readCluster } from '../sources/cluster.ts';
import { endpointsOf } from '../sources/endpoints.ts';
import type { ClusterIdentity } from '../store/cluster-identity.ts';
import type { History } from '../store/history.ts';
import type { Plan } from './plan.ts';

/** Where repairs happen: one cluster, and this machine's record of what was done to it. */
export interface Workspace extends Reader {
  registry: KindRegistry;
  cluster: Cluster;
  identity: ClusterIdentity;
  history: History;
  manifests: readonly Written[];
  /** How long the controllers are watched after a change. */
  watchMs: number;
}

/** One job, read just now. */
export interface Subject {
  job: Job;
  context: Context;
  endpoint: ServedResource;
}

/** A stored plan may be for a kind that was named only for that one command. */
export function knowingKindOf({ endpoint, plain }: Pick<Plan, 'endpoint' | 'plain'>, workspace: Workspace): Workspace {
  return plain ? workspace : { ...workspace, registry: workspace.registry.with(anyKind(endpoint, [endpoint.version])) };
}

function queryAround(
  { registry, manifests, sourceFlags, disclosure }: Workspace,
  ref: ObjectRef,
  namespace: string | undefined,
): Query {
  const kind = registry.of(ref);
  if (!kind) throw new RejectedError(`${describeRef(ref)} is not a kind of job that kubectl mljob knows`);
  return {
    selection: { kinds: [kind], kindsNamed: true, targets: [], labels: () => true },
    namespace,
    manifests,
    registry,
    reader: { sourceFlags, disclosure },
  };
}

function contextFor(inventory: Inventory, ref: ObjectRef): Context {
  const selected = inventory.jobs.filter(
    (job) => job.ref.name === ref.name && inventory.query.selection.kinds.includes(job.kind),
  );
  return contextOf({ ...inventory, selected, running: selected });
}

/** The job's kind in its namespace, with whichever job has its name selected. */
export async function readAround(workspace: Workspace, ref: ObjectRef): Promise<Context> {
  const { cluster, disclosure } = workspace;
  const query = queryAround(workspace, ref, ref.namespace ?? undefined);
  const key = ['jobs', query.selection.kinds.map(resourceId), query.namespace, disclosure];
  const read = async (): Promise<Inventory> => buildInventory(await readCluster(cluster, query), query);
  return contextFor(await cluster.shared.read(key, read), ref);
}

/** Bound to the uid: another job that has taken the name is never touched in its place. */
export async function readSubject(workspace: Workspace, ref: ObjectRef): Promise<Subject> {
  const context = await readAround(workspace, ref);
  const [job] = context.inventory.selected;
  if (job?.ref.uid !== ref.uid) {
    const fate = job ? 'has been replaced by another job of the same name' : 'no longer exists';
    throw new RejectedError(`${describeRef(ref)} ${fate}`, ['Check the job with `kubectl mljob list`.']);
  }
  return { job, context, endpoint: await endpointFor(workspace, job.ref) };
}

/** A job from an archive, as if it were stored. */
export async function archivedSubject(workspace: Workspace, ref: ObjectRef, object: JsonObject): Promise<Subject> {
  const now = workspace.cluster.client.now();
  const source: Source = {
    hasCluster: true,
    ask: clusterEvidence(workspace.cluster, false),
    objects: [object],
    namespace: undefined,
    now,
    coverage: () => 'not-captured',
    skipped: [],
    incomplete: false,
  };
  const context = contextFor(buildInventory(source, queryAround(workspace, ref, undefined)), ref);
  const [job] = context.inventory.selected;
  if (!job) throw new RejectedError(`the archive of ${describeRef(ref)} holds no such job`);
  return { job, context, endpoint: await endpointFor(workspace, job.ref) };
}

/** The version that the job was read in, which with conversion down is the only one that works. */
async function endpointFor({ cluster }: Workspace, ref: ObjectRef): Promise<ServedResource> {
  const { group, version } = splitApiVersion(ref.apiVersion);
  const endpoint = (await endpointsOf(cluster, { group, kind: ref.kind })).find((served) => served.version === version);
  if (endpoint) return endpoint;
  throw new RejectedError(`this cluster does not serve ${ref.kind} as ${ref.apiVersion}`, [
    'Install that version of the CRD, or convert the saved copy by hand.',
  ]);
}

import { type JsonObject, objectAt } from '../base/json/value.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { describeFailure, RequestError } from '../cluster/errors.ts';
import { listFirstWorking, type Listing, type ListOptions } from '../cluster/list.ts';
import type { Endpoint } from '../cluster/paths.ts';
import { logReader } from '../cluster/pod-log.ts';
import {
  type Answer,
  type EvidenceRequest,
  type EvidenceSource,
  type EvidenceValue,
  type LogRequest,
  tailOf,
  withoutDryRuns,
} from '../inventory/evidence.ts';
import { splitApiVersion } from '../kube/metadata.ts';
import { NAMESPACES, NODES, resourceId, type ResourceName, VOLUMES } from '../kube/resources.ts';
import { asRefusal, dryRunJob, dryRunPod } from './dry-runs.ts';
import { endpointsOf } from './endpoints.ts';
import { sharingWithNeighbour } from './lean.ts';

const IDENTITY = ['name', 'namespace', 'uid', 'deletionTimestamp'];

/** `probe` allows server dry-runs, which store nothing but do call admission webhooks. */
export function clusterEvidence(cluster: Cluster, probe: boolean): EvidenceSource {
  const readLog = logReader(cluster.client);
  const ask: EvidenceSource = (request) =>
    (request.type === 'log' ? readLog(request, tailOf(request)) : fetchEvidence(cluster, request)).then(
      (value): Answer => (value ? { state: 'present', value } : { state: 'absent' }),
      (error: unknown): Answer => {
        if (error instanceof RequestError) return { state: 'unreadable', reason: describeFailure(error) };
        throw error;
      },
    );
  return probe ? ask : withoutDryRuns(ask);
}

async function fetchEvidence(
  cluster: Cluster,
  request: Exclude<EvidenceRequest, LogRequest>,
): Promise<EvidenceValue | undefined> {
  switch (request.type) {
    case 'list':
      return list(cluster, request, { keep: sharingWithNeighbour() });
    case 'object': {
      const [endpoint] = await versionsOf(cluster, request.resource);
      return endpoint && cluster.get(endpoint, request.namespace, request.name);
    }
    case 'schema':
      return cluster.schemaOf({ ...splitApiVersion(request.apiVersion), kind: request.kind });
    case 'presence': {
      const [endpoint] = await versionsOf(cluster, request.resource);
      const namespace = endpoint?.namespaced ? request.namespace : undefined;
      const object = endpoint && (await cluster.get(endpoint, namespace, request.name, true));
      return object && identityOf(object);
    }
    case 'metadataList':
      return list(cluster, request, { metadataOnly: true, keep: identityOf });
    case 'admission':
      return dryRunPod(cluster, request);
    case 'creation':
      return dryRunPod(cluster, request).then(
        () => ({}),
        (error: unknown) => ({ refusal: asRefusal(error).message }),
      );
    case 'submission':
      return dryRunJob(cluster, request.job);
  }
}

/** Spares the core resources of our own table a round trip for discovery. */
async function versionsOf(cluster: Cluster, resource: ResourceName): Promise<(Endpoint & { namespaced: boolean })[]> {
  if (resource.group !== '' || !('version' in resource)) return endpointsOf(cluster, resource);
  const namespaced = ![NAMESPACES, NODES, VOLUMES].some(({ kind }) => kind === resource.kind);
  return [{ ...resource, version: 'v1', namespaced }];
}

async function list(
  cluster: Cluster,
  request: EvidenceRequest & { type: 'list' | 'metadataList' },
  options: ListOptions = {},
): Promise<JsonObject[] | undefined> {
  const versions = await versionsOf(cluster, request.resource);
  if (!versions[0]) return undefined;
  const namespace = versions[0].namespaced ? request.namespace : undefined;
  const { labelSelector, fieldSelector } = { ...options, ...request };
  const key = [request.type, 'evidence', resourceId(request.resource), namespace, labelSelector, fieldSelector];
  const read = (): Promise<Listing> =>
    listFirstWorking(cluster.client, versions, { ...options, labelSelector, fieldSelector, namespace, quiet: true });
  return (await cluster.shared.read(key, read)).items;
}

/** Without annotations, where `kubectl apply` keeps a copy of a Secret's data. */
export function identityOf(object: JsonObject): JsonObject {
  const kept = Object.entries(objectAt(object, 'metadata')).filter(([key]) => IDENTITY.includes(key));
  return { metadata: Object.fromEntries(kept) };
}

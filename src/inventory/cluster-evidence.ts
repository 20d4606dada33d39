import { PODS, type Cluster } from '../cluster/cluster.ts';
import { RequestError } from '../cluster/errors.ts';
import { listFirstWorking } from '../cluster/list.ts';
import { resourcePath } from '../cluster/paths.ts';
import { splitApiVersion } from '../objects/metadata.ts';
import { describeFailure, endpointsOf } from './cluster-source.ts';
import type { Answer, EvidenceRequest, EvidenceSource, EvidenceValue } from './evidence.ts';

/** `probe` allows server dry-runs, which store nothing but do call admission webhooks. */
export function clusterEvidence(cluster: Cluster, probe: boolean): EvidenceSource {
  return (request) => {
    if (request.type === 'admission' && !probe) return { state: 'unasked' };
    return fetchEvidence(cluster, request).then(
      (value): Answer => (value ? { state: 'present', value } : { state: 'absent' }),
      (error: unknown): Answer => {
        if (error instanceof RequestError) return { state: 'unreadable', reason: describeFailure(error) };
        throw error;
      },
    );
  };
}

async function fetchEvidence(cluster: Cluster, request: EvidenceRequest): Promise<EvidenceValue | undefined> {
  switch (request.type) {
    case 'list': {
      const versions = await endpointsOf(cluster, request.resource);
      return versions.length === 0 ? undefined : (await listFirstWorking(cluster.client, versions, request)).items;
    }
    case 'object': {
      const [endpoint] = await endpointsOf(cluster, request.resource);
      return endpoint && cluster.get(endpoint, request.namespace, request.name);
    }
    case 'schema':
      return cluster.schemaOf({ ...splitApiVersion(request.apiVersion), kind: request.kind });
    case 'admission':
      return cluster.client.send({
        method: 'POST',
        path: resourcePath(PODS, request.namespace),
        query: { dryRun: 'All', fieldValidation: 'Ignore' },
        body: request.pod,
        quiet: true,
      });
  }
}

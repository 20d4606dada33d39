import { createHash } from 'node:crypto';
import type { Cluster } from '../cluster/cluster.ts';
import type { Connection } from '../cluster/connection.ts';
import { RequestError } from '../cluster/errors.ts';
import { uidOf } from '../objects/metadata.ts';

/** Tells one cluster from another. Context names cannot: they are local, and get reused. */
export interface ClusterIdentity {
  server: string;
  /** SHA-256 of the certificate authority, which differs when a cluster is rebuilt at the same address. */
  authority?: string;
  /** The uid of the kube-system namespace, if the user may read it. It survives a change of address. */
  uid?: string;
  /** For people only. */
  context: string;
}

const NAMESPACES = { group: '', version: 'v1', plural: 'namespaces', kind: 'Namespace' };

export function addressOf({ server, ca, names }: Connection): ClusterIdentity {
  const authority = ca && createHash('sha256').update(ca.toString().replace(/\s/g, '')).digest('hex');
  return { server: server.origin + server.pathname.replace(/\/$/, ''), authority, context: names.context };
}

export async function identify(cluster: Cluster): Promise<ClusterIdentity> {
  const system = await cluster.get(NAMESPACES, undefined, 'kube-system', true).catch((error: unknown) => {
    if (error instanceof RequestError) return undefined;
    throw error;
  });
  return { ...addressOf(cluster.connection), uid: system && uidOf(system) };
}

export function isSameCluster(first: ClusterIdentity, second: ClusterIdentity): boolean {
  if (first.uid && second.uid) return first.uid === second.uid;
  return first.server === second.server && first.authority === second.authority;
}

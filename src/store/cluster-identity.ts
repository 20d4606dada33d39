import { createHash } from 'node:crypto';
import type { Cluster } from '../cluster/cluster.ts';
import type { Connection } from '../cluster/connection.ts';
import { ifRequestFails } from '../cluster/errors.ts';
import type { Endpoint } from '../cluster/paths.ts';
import { type ObjectRef, uidOf } from '../kube/metadata.ts';
import { CONFIG_MAPS, NAMESPACES, SERVICE_ACCOUNTS } from '../kube/resources.ts';

/** Tells one cluster from another. Context names cannot: they are local, and get reused. */
export interface ClusterIdentity {
  server: string;
  /** SHA-256 of the certificate authority, which differs when a cluster is rebuilt at the same address. */
  authority?: string;
  /** The uid of the kube-system namespace, if the user may read it. It survives a change of address. */
  uid?: string;
  /** Without an authority: the uids of objects in the change's namespace that live as long as it does, by kind. */
  landmarks?: Record<string, string>;
  /** For people only. */
  context: string;
}

export function serverIdentityOf({ server, ca, names }: Connection): ClusterIdentity {
  const authority = ca && createHash('sha256').update(ca.toString().replace(/\s/g, '')).digest('hex');
  return { server: server.origin + server.pathname.replace(/\/$/, ''), authority, context: names.context };
}

export async function uidIfReadable(
  cluster: Cluster,
  endpoint: Endpoint,
  namespace: string | null | undefined,
  name: string,
): Promise<string | undefined> {
  return uidOf((await cluster.get(endpoint, namespace, name, true).catch(ifRequestFails(undefined))) ?? {});
}

export async function identify(cluster: Cluster): Promise<ClusterIdentity> {
  return {
    ...serverIdentityOf(cluster.connection),
    uid: await uidIfReadable(cluster, NAMESPACES, undefined, 'kube-system'),
  };
}

/** Those that this user may read. */
export async function readLandmarks(cluster: Cluster, namespace: string | null): Promise<Record<string, string>> {
  if (!namespace) return {};
  const reads = [
    [NAMESPACES, undefined, namespace],
    [SERVICE_ACCOUNTS, namespace, 'default'],
    [CONFIG_MAPS, namespace, 'kube-root-ca.crt'],
  ] as const;
  const found = await Promise.all(
    reads.map(async ([endpoint, scope, name]) => {
      const uid = await uidIfReadable(cluster, endpoint, scope, name);
      return uid ? [[endpoint.kind, uid] as const] : [];
    }),
  );
  return Object.fromEntries(found.flat());
}

export async function identityToRecord(
  { cluster, identity }: { cluster: Cluster; identity: ClusterIdentity },
  { namespace }: ObjectRef,
): Promise<ClusterIdentity> {
  if (identity.authority) return identity;
  const landmarks = await cluster.shared.read(['landmarks', namespace], () => readLandmarks(cluster, namespace));
  return { ...identity, landmarks };
}

/** An address alone proves nothing: a tunnel's leads to another cluster every day. */
export const isProvenSame = (first: ClusterIdentity, second: ClusterIdentity): boolean =>
  isSameCluster(first, second) && !!((first.uid && second.uid) || first.authority);

/** As far as the identities show. */
export function isSameCluster(first: ClusterIdentity, second: ClusterIdentity): boolean {
  if (first.uid && second.uid) return first.uid === second.uid;
  return first.server === second.server && first.authority === second.authority;
}

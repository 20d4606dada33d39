// Where quarantined jobs are kept: in a Secret beside their pods, and in the local history.
import { FIELD_MANAGER } from '../objects/managed-fields.ts';
import { parseObject } from '../cluster/client.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ApiError, hasStatus, RequestError } from '../cluster/errors.ts';
import { listAll } from '../cluster/list.ts';
import { resourcePath } from '../cluster/paths.ts';
import { describeFailure, FORBIDDEN } from '../inventory/cluster-source.ts';
import type { Skipped } from '../inventory/snapshot.ts';
import { uniqueBy } from '../json/group.ts';
import { stringifyJson } from '../json/lossless.ts';
import { stringAt, type JsonObject } from '../json/value.ts';
import { annotationOf, nameOf, namespaceOf, splitApiVersion, type ObjectRef } from '../objects/metadata.ts';
import { truncate } from '../text/phrases.ts';
import { archiveDocument, checkArchive, readArchiveDocument, type Archive, type ArchiveLabel } from './archive.ts';
import { changeChild, preconditionsOf } from './children.ts';
import type { ClusterEntry } from './history.ts';
import { Refusal, type Plan } from './plan.ts';
import { entriesHere, type Workspace } from './workspace.ts';

const SECRETS = { group: '', version: 'v1', plural: 'secrets', kind: 'Secret' };
const QUARANTINE = 'kubectl-mljob/quarantine';
const DATA_KEY = 'archive.json';
const MAX_SECRET_BYTES = 1024 * 1024;

export interface Quarantine {
  /** The job as it was. */
  ref: ObjectRef;
  time: string;
  reason: string;
  /** The name of its Secret, if it has one. */
  secret?: string;
  local?: ClusterEntry;
}

type Filed = Pick<Plan, 'object' | 'before' | 'children' | 'reason'>;

export const secretNameFor = ({ uid }: ObjectRef): string => `mljob-quarantine-${uid ?? ''}`;

export function labelFor({ apiVersion, kind, namespace, name, uid }: ObjectRef): ArchiveLabel {
  return { group: splitApiVersion(apiVersion).group, kind, namespace: namespace ?? '', name, uid: uid ?? '' };
}

function secretFor({ object, before, children, reason = '' }: Filed): JsonObject {
  const archive = stringifyJson(archiveDocument({ object: before, children }));
  const facts = {
    'api-version': object.apiVersion,
    kind: object.kind,
    name: object.name,
    uid: object.uid,
    reason: truncate(reason, 1000),
  };
  const annotations = Object.fromEntries(Object.entries(facts).map(([key, value]) => [`kubectl-mljob/${key}`, value]));
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      name: secretNameFor(object),
      namespace: object.namespace,
      labels: { [QUARANTINE]: 'true' },
      annotations,
    },
    type: QUARANTINE,
    data: { [DATA_KEY]: Buffer.from(archive).toString('base64') },
  };
}

async function writeSecret(cluster: Cluster, filed: Filed, dryRun: boolean): Promise<void> {
  const secret = secretFor(filed);
  const { namespace } = filed.object;
  const existing = await cluster.get(SECRETS, namespace, nameOf(secret));
  if (existing && stringAt(existing, 'data', DATA_KEY) === stringAt(secret, 'data', DATA_KEY)) return;
  const metadata = { ...(secret.metadata as JsonObject), ...(existing && preconditionsOf(existing)) };
  await cluster.client.send({
    method: existing ? 'PUT' : 'POST',
    path: resourcePath(SECRETS, namespace, existing && nameOf(secret)),
    query: { fieldManager: FIELD_MANAGER, dryRun: dryRun ? 'All' : undefined },
    body: { ...secret, metadata },
  });
}

/** Why the job cannot be archived in a Secret, if it cannot. */
export async function secretObstacle(cluster: Cluster, filed: Filed): Promise<string | undefined> {
  const size = Buffer.byteLength(stringAt(secretFor(filed), 'data', DATA_KEY) ?? '', 'base64');
  if (size > MAX_SECRET_BYTES) return 'it is over the size limit of a Secret';
  try {
    await writeSecret(cluster, filed, true);
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return describeFailure(error) === FORBIDDEN ? 'you may not create and read Secrets here' : error.message;
  }
}

export async function storeInSecret(cluster: Cluster, filed: Filed): Promise<void> {
  await writeSecret(cluster, filed, false);
  const stored = await cluster.get(SECRETS, filed.object.namespace, secretNameFor(filed.object));
  if (stringAt(stored, 'data', DATA_KEY) !== stringAt(secretFor(filed), 'data', DATA_KEY)) {
    throw new Refusal(`Secret ${secretNameFor(filed.object)} did not read back as it was written`);
  }
}

export async function deleteSecret(cluster: Cluster, namespace: string | null, name: string): Promise<void> {
  const secret = await cluster.get(SECRETS, namespace, name, true);
  if (!secret) return;
  await changeChild(
    cluster,
    namespace,
    { apiVersion: 'v1', kind: 'Secret', name, uid: preconditionsOf(secret).uid },
    () => 'delete',
  );
}

/** Newest first. Reads no Secret's contents. */
export async function listQuarantines(
  workspace: Pick<Workspace, 'cluster' | 'history' | 'identity'>,
  namespace: string | undefined,
): Promise<{ quarantines: Quarantine[]; skipped: Skipped[] }> {
  const skipped: Skipped[] = [];
  const options = { namespace, labelSelector: QUARANTINE, metadataOnly: true };
  const listing = await listAll(workspace.cluster.client, SECRETS, options).catch((error: unknown) => {
    if (!(error instanceof RequestError)) throw error;
    skipped.push({
      what: `quarantines by others (Secrets in ${namespace ?? 'all namespaces'})`,
      reason: describeFailure(error),
    });
  });
  // A cluster-scoped object belongs to no namespace, and so is found from any.
  const local = localQuarantines(workspace).filter(
    ({ ref }) => namespace === undefined || (ref.namespace ?? namespace) === namespace,
  );
  const shared = (listing?.items ?? []).map(fromSecret).map((found) => ({
    ...found,
    local: local.find(({ ref }) => ref.uid === found.ref.uid)?.local,
  }));
  // One that had a Secret and has none now was ended by someone else.
  const onlyLocal = local.filter(({ secret }) => !secret || !listing);
  const quarantines = uniqueBy([...shared, ...onlyLocal], ({ ref }) => ref.uid);
  return { quarantines: quarantines.sort((first, second) => second.time.localeCompare(first.time)), skipped };
}

function fromSecret(secret: JsonObject): Quarantine {
  const fact = (key: string): string => annotationOf(secret, `kubectl-mljob/${key}`) ?? '';
  return {
    ref: {
      apiVersion: fact('api-version'),
      kind: fact('kind'),
      namespace: namespaceOf(secret) ?? null,
      name: fact('name'),
      uid: fact('uid'),
    },
    time: stringAt(secret, 'metadata', 'creationTimestamp') ?? '',
    reason: fact('reason'),
    secret: nameOf(secret),
  };
}

/** Those that this machine began and has not ended. */
export function localQuarantines(workspace: Pick<Workspace, 'history' | 'identity'>): Quarantine[] {
  const relevant = entriesHere(workspace).filter(
    ({ plan, finished }) =>
      plan.outcome === 'quarantined' || (finished && ['created', 'discarded'].includes(plan.outcome)),
  );
  return uniqueBy(relevant, ({ plan }) => plan.object.uid)
    .filter(({ plan }) => plan.outcome === 'quarantined')
    .map((local) => ({
      ref: local.plan.object,
      time: local.time,
      reason: local.plan.reason ?? '',
      secret: local.plan.steps.some((step) => step.do === 'store-archive')
        ? secretNameFor(local.plan.object)
        : undefined,
      local,
    }));
}

export async function openQuarantine(cluster: Cluster, { ref, secret, local }: Quarantine): Promise<Archive> {
  const stored = secret
    ? await cluster.get(SECRETS, ref.namespace, secret).catch((error: unknown) => {
        if (!local || !hasStatus(error, 403)) throw error;
        return undefined;
      })
    : undefined;
  if (!stored && local)
    return checkArchive({ object: local.plan.before, children: local.plan.children }, labelFor(ref));
  const text = Buffer.from(stringAt(stored, 'data', DATA_KEY) ?? '', 'base64').toString();
  return readArchiveDocument(parseObject(text), labelFor(ref));
}

// Where quarantined jobs are kept: in a Secret beside their pods, and in the local history.
import { uniqueBy } from '../base/collections.ts';
import { RejectedError } from '../base/errors.ts';
import { withValue } from '../base/json/changes.ts';
import { parseObject, stringifyJson } from '../base/json/lossless.ts';
import { objectAt, stringAt, type JsonObject } from '../base/json/value.ts';
import { truncate } from '../base/text/phrases.ts';
import { changeByUid, preconditionsOf, type Decision } from '../cluster/by-uid.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ApiError, describeFailure, hasStatus, isForbidden, RequestError } from '../cluster/errors.ts';
import { listAll } from '../cluster/list.ts';
import { resourcePath } from '../cluster/paths.ts';
import { retryOnConflict } from '../cluster/retry-on-conflict.ts';
import { FIELD_MANAGER } from '../kube/managed-fields.ts';
import { annotationOf, labelsOf, nameOf, namespaceOf, splitApiVersion, type ObjectRef } from '../kube/metadata.ts';
import { SECRETS } from '../kube/resources.ts';
import { archiveDocument, checkArchive, readArchiveDocument, type Archive, type ArchiveLabel } from './archive.ts';
import { entriesHere, type ClusterEntry, type ClusterHistory, type Unreadable } from './history.ts';
import { STAMPS, stampsOn, withoutStamp, withStamp } from './run-stamps.ts';
import type { StoredPlan } from './stored-plan.ts';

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
  /** The job's. They are read only for a selector, as they are inside the Secret. */
  labels?: JsonObject;
}

type Filed = Pick<StoredPlan, 'object' | 'before' | 'children' | 'reason' | 'admission'>;

export const secretNameFor = ({ uid }: ObjectRef): string => `mljob-quarantine-${uid ?? ''}`;

export function labelFor({ apiVersion, kind, namespace, name, uid }: ObjectRef): ArchiveLabel {
  return { group: splitApiVersion(apiVersion).group, kind, namespace: namespace ?? '', name, uid: uid ?? '' };
}

function secretFor({ object, before, children, admission, reason = '' }: Filed): JsonObject {
  const archive = stringifyJson(archiveDocument({ object: before, children, admission }));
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
    kind: SECRETS.kind,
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

const archiveIn = (secret: JsonObject | undefined): string | undefined => stringAt(secret, 'data', DATA_KEY);

interface Write {
  /** Of the run that writes. Without one, it is a dry-run. */
  id?: string;
  /** Runs between the look at the Secret and the write. */
  check?: () => Promise<void>;
}

async function writeSecret(cluster: Cluster, filed: Filed, { id, check }: Write): Promise<void> {
  const secret = secretFor(filed);
  const { namespace } = filed.object;
  await retryOnConflict(async () => {
    const existing = await cluster.get(SECRETS, namespace, nameOf(secret));
    await check?.();
    const stamped = withValue(secret, ['metadata', 'annotations', STAMPS], id && withStamp(existing, id));
    const metadata = { ...objectAt(stamped, 'metadata'), ...(existing && preconditionsOf(existing)) };
    try {
      await cluster.client.send({
        method: existing ? 'PUT' : 'POST',
        path: resourcePath(SECRETS, namespace, existing && nameOf(secret)),
        query: { fieldManager: FIELD_MANAGER, dryRun: id ? undefined : 'All' },
        body: { ...secret, metadata },
      });
    } catch (error) {
      // The right to create a Secret is enough to finish what an interrupted run began.
      if (!hasStatus(error, 403) || archiveIn(existing) !== archiveIn(secret)) throw error;
    }
  });
}

/** Why the job cannot be archived in a Secret, if it cannot. */
export async function whySecretFails(cluster: Cluster, filed: Filed): Promise<string | undefined> {
  const size = Buffer.byteLength(stringAt(secretFor(filed), 'data', DATA_KEY) ?? '', 'base64');
  if (size > MAX_SECRET_BYTES) return 'the job is over the size limit of a Secret';
  try {
    await writeSecret(cluster, filed, {});
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return isForbidden(error) ? 'you may not create and read Secrets here' : error.message;
  }
}

export async function storeInSecret(cluster: Cluster, filed: Filed, id: string, check?: Write['check']): Promise<void> {
  await writeSecret(cluster, filed, { id, check });
  const stored = await cluster.get(SECRETS, filed.object.namespace, secretNameFor(filed.object));
  if (archiveIn(stored) === archiveIn(secretFor(filed))) return;
  await check?.();
  // Another run may have archived the same version of the job, with the children that it saw.
  if (stampsOn(stored).length > 1 && stampsOn(stored).includes(id)) return;
  throw new RejectedError(`Secret ${secretNameFor(filed.object)} did not read back as it was written`);
}

/** Gives whether the Secret was there. */
export async function changeSecret(
  cluster: Cluster,
  namespace: string | null,
  name: string,
  decide: (metadata: JsonObject) => Decision,
): Promise<boolean> {
  const secret = await cluster.get(SECRETS, namespace, name, true);
  const child = secret && { apiVersion: 'v1', kind: SECRETS.kind, name, uid: preconditionsOf(secret).uid };
  return !!child && changeByUid(cluster, namespace, child, decide);
}

/** False too if this user may not look. */
export async function hasSecret(cluster: Cluster, ref: ObjectRef): Promise<boolean> {
  try {
    return !!ref.namespace && !!(await cluster.get(SECRETS, ref.namespace, secretNameFor(ref), true));
  } catch (error) {
    if (hasStatus(error, 403)) return false;
    throw error;
  }
}

export async function isSoleArchiver(cluster: Cluster, ref: ObjectRef, id: string): Promise<boolean> {
  return stampsOn(await cluster.get(SECRETS, ref.namespace, secretNameFor(ref), true)).join() === id;
}

/** Takes back one run's part in the archive. */
export async function withdrawArchive(cluster: Cluster, ref: ObjectRef, id: string): Promise<void> {
  await changeSecret(cluster, ref.namespace, secretNameFor(ref), (secret) => {
    const rest = withoutStamp(secret, id);
    return rest === undefined ? undefined : rest ? { metadata: { annotations: { [STAMPS]: rest } } } : 'delete';
  });
}

/** Newest first. It reads no Secret's contents, unless it is to give the jobs' labels. */
export function listQuarantines(
  workspace: ClusterHistory & { cluster: Cluster },
  namespace: string | undefined,
  withLabels = false,
): Promise<{ quarantines: Quarantine[]; skipped: Unreadable[] }> {
  const key = ['quarantines', namespace, withLabels, workspace.identity];
  return workspace.cluster.shared.read(key, () => readQuarantines(workspace, namespace, withLabels));
}

async function readQuarantines(
  workspace: ClusterHistory & { cluster: Cluster },
  namespace: string | undefined,
  withLabels: boolean,
): Promise<{ quarantines: Quarantine[]; skipped: Unreadable[] }> {
  const skipped: Unreadable[] = [];
  const options = { namespace, labelSelector: QUARANTINE, metadataOnly: !withLabels };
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

const documentIn = (secret: JsonObject | undefined): JsonObject | undefined =>
  parseObject(Buffer.from(archiveIn(secret) ?? '', 'base64').toString());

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
    labels: objectAt(documentIn(secret), 'object', 'metadata', 'labels'),
  };
}

/** The Secret in which the plan's job is archived, if it is. */
export const secretOf = ({ steps, object }: StoredPlan): string | undefined =>
  steps.some((step) => step.do === 'store-archive' || step.do === 'unlock-archive') ? secretNameFor(object) : undefined;

/** Those that this machine began and has not ended. */
export function localQuarantines(workspace: ClusterHistory): Quarantine[] {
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
      secret: secretOf(local.plan),
      local,
      labels: labelsOf(local.plan.before),
    }));
}

export async function openQuarantine(cluster: Cluster, { ref, secret, local }: Quarantine): Promise<Archive> {
  const stored = secret
    ? await cluster.get(SECRETS, ref.namespace, secret).catch((error: unknown) => {
        if (!local || !hasStatus(error, 403)) throw error;
        return undefined;
      })
    : undefined;
  return !stored && local ? archiveOfPlan(local.plan) : readArchiveDocument(documentIn(stored), labelFor(ref));
}

export const archiveOfPlan = ({ object, before, children, admission }: StoredPlan): Archive =>
  checkArchive({ object: before, children, admission }, labelFor(object));

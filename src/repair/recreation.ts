// Making a saved job fit to be created again.
import type { Cluster } from '../cluster/cluster.ts';
import { isInvalidSpecCondition, isMarkedInvalid } from '../inventory/decoding.ts';
import { isFinished, type Job } from '../inventory/job.ts';
import { withValue } from '../json/changes.ts';
import { isObject, listAt, objectAt, omitKeys, type JsonObject } from '../json/value.ts';
import { describeRef, finalizersOf } from '../objects/metadata.ts';
import { livingOwners } from './owners.ts';
import { Refusal, type Step } from './plan.ts';
import type { Subject } from './workspace.ts';

const KEPT_METADATA = ['name', 'generateName', 'namespace', 'labels', 'annotations'];
export const COLLECTOR_FINALIZERS = ['orphan', 'foregroundDeletion'];

/** Without the Failed condition that the operator gave the job for not decoding. */
export function revivedStatus(job: Job, document: JsonObject): JsonObject {
  const status = objectAt(document, 'status');
  if (!isMarkedInvalid(job)) return status;
  const conditions = listAt(status, 'conditions').filter((condition) => !isInvalidSpecCondition(job, condition));
  return { ...omitKeys(status, ['completionTime']), conditions };
}

/** The steps that create `desired` and link its children, and what the user should know of them. */
export async function planCreation(
  cluster: Cluster,
  { job, endpoint }: Subject,
  desired: JsonObject,
  { force, hasChildren }: { force: boolean; hasChildren: boolean },
): Promise<{ steps: Step[]; warnings: string[] }> {
  const runsAgain = isFinished(job) && !isMarkedInvalid(job) && endpoint.hasStatusSubresource;
  if (runsAgain && !force) {
    throw new Refusal(
      `${describeRef(job.ref)} has ${job.state === 'Failed' ? 'failed' : 'succeeded'}, and would run again from the start`,
      ['Nothing was changed. Add --force if that is what you want.'],
      'force',
    );
  }
  const { metadata, warnings } = await freshMetadata(cluster, job.ref.namespace, desired);
  const status = isObject(desired.status) && !runsAgain && !isMarkedInvalid(job) ? desired.status : undefined;
  const ready = job.operator.profile.forRecreation?.(desired) ?? desired;
  const object = withValue({ ...ready, metadata }, ['status'], endpoint.hasStatusSubresource ? undefined : status);
  const steps: (Step | false | undefined)[] = [
    { do: 'create', object },
    endpoint.hasStatusSubresource && status && { do: 'restore-status', status },
    hasChildren && { do: 'relink-children' },
    { do: 'finish-create' },
  ];
  return {
    steps: steps.filter((step) => !!step),
    warnings: [...(runsAgain ? ['The job had finished, and will run again.'] : []), ...warnings],
  };
}

/** Without what the server gave it. The garbage collector would take it at once if an owner were gone. */
export async function freshMetadata(
  cluster: Cluster,
  namespace: string | null,
  object: JsonObject,
): Promise<{ metadata: JsonObject; warnings: string[] }> {
  const { references, warnings } = await livingOwners(cluster, namespace, object);
  const finalizers = foreignFinalizersOf(object);
  const metadata = {
    ...Object.fromEntries(Object.entries(objectAt(object, 'metadata')).filter(([key]) => KEPT_METADATA.includes(key))),
    ...(references.length > 0 && { ownerReferences: references }),
    ...(finalizers.length > 0 && { finalizers }),
  };
  return { metadata, warnings };
}

/** Those that the job's operator or another controller must remove. */
export const foreignFinalizersOf = (job: JsonObject): string[] =>
  finalizersOf(job).filter((name) => !COLLECTOR_FINALIZERS.includes(name));

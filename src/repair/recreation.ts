// Making a saved job fit to be created again.
import type { Cluster } from '../cluster/cluster.ts';
import { RequestError } from '../cluster/errors.ts';
import { isInvalidSpecCondition, isMarkedInvalid } from '../inventory/decoding.ts';
import { isFinished, type Job } from '../inventory/job.ts';
import { withValue } from '../json/changes.ts';
import { isObject, listAt, objectAt, omitKeys, type JsonObject } from '../json/value.ts';
import {
  describeRef,
  finalizersOf,
  isTerminating,
  ownersOf,
  splitApiVersion,
  uidOf,
  type OwnerRef,
} from '../objects/metadata.ts';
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
  const owners = await Promise.all(ownersOf(desired).map((owner) => ownerProblem(cluster, job, owner)));
  const ownerReferences = listAt(desired, 'metadata', 'ownerReferences').filter((_, index) => !owners[index]);
  const finalizers = foreignFinalizersOf(desired);
  const metadata = {
    ...Object.fromEntries(Object.entries(objectAt(desired, 'metadata')).filter(([key]) => KEPT_METADATA.includes(key))),
    ...(ownerReferences.length > 0 && { ownerReferences }),
    ...(finalizers.length > 0 && { finalizers }),
  };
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
    warnings: [
      ...(runsAgain ? ['The job had finished, and will run again.'] : []),
      ...owners.filter((problem) => problem !== undefined),
    ],
  };
}

/** The garbage collector would take the job and its pods within seconds if its owner were gone. */
async function ownerProblem(cluster: Cluster, job: Job, owner: OwnerRef): Promise<string | undefined> {
  const dropped = (why: string): string =>
    `Its owner, ${owner.kind} ${owner.name}, ${why}, so the job will have no reference to it.`;
  try {
    const [endpoint] = await cluster.discovery.versionsOf({
      group: splitApiVersion(owner.apiVersion).group,
      kind: owner.kind,
    });
    const live =
      endpoint && (await cluster.get(endpoint, endpoint.namespaced ? job.ref.namespace : undefined, owner.name, true));
    return live && uidOf(live) === owner.uid && !isTerminating(live) ? undefined : dropped('is gone');
  } catch (error) {
    if (error instanceof RequestError) return dropped('cannot be read');
    throw error;
  }
}

/** Those that the job's operator or another controller must remove. */
export const foreignFinalizersOf = (job: JsonObject): string[] =>
  finalizersOf(job).filter((name) => !COLLECTOR_FINALIZERS.includes(name));

import { ApiError } from '../cluster/errors.ts';
import { at, listAt, type JsonObject } from '../json/value.ts';
import { findKind } from '../kinds/registry.ts';
import { WORKLOADS } from '../kinds/resources.ts';
import { groupOfOwner, labelOf, ownersOf, QUARANTINED_FROM, splitApiVersion } from '../objects/metadata.ts';
import { changeChild, ownerReferenceTo } from './children.ts';
import type { Child } from './plan.ts';
import type { Run } from './run.ts';

type Decision = ReturnType<Parameters<typeof changeChild>[3]>;

const marks = (label: string | null, annotation: string | null): JsonObject => ({
  labels: { [QUARANTINED_FROM]: label },
  annotations: { [QUARANTINED_FROM]: annotation },
});
const NO_MARKS = marks(null, null);

export const makesPods = (child: Child): boolean =>
  child.kind === 'Pod' ||
  Object.hasOwn(WORKLOADS, child.kind) ||
  findKind(groupOfOwner(child), child.kind) !== undefined;

/** `optional` steps are bookkeeping: a refusal is noted, as it must not keep the operator blocked. */
async function forEachChild(
  run: Run,
  decide: (object: JsonObject, child: Child) => Decision,
  optional?: string,
): Promise<void> {
  const results = await Promise.allSettled(
    run.plan.children.map((child) =>
      changeChild(run.workspace.cluster, run.plan.object.namespace, child, (object) => decide(object, child)),
    ),
  );
  const errors = results.flatMap((result): unknown[] => (result.status === 'rejected' ? [result.reason] : []));
  const fatal = errors.find((error) => !optional || !(error instanceof ApiError) || error.status >= 500);
  if (fatal instanceof Error) throw fatal;
  if (errors[0] instanceof Error)
    run.notes.push(`Could not ${optional ?? ''} ${errors.length} of its objects: ${errors[0].message}`);
}

export function markChildren(run: Run): Promise<void> {
  const { uid, kind, name } = run.plan.object;
  const decide = (object: JsonObject): Decision =>
    labelOf(object, QUARANTINED_FROM) === uid ? undefined : marks(uid, `${kind}/${name}`);
  return forEachChild(run, decide, 'mark');
}

export function unmarkChildren(run: Run): Promise<void> {
  return forEachChild(
    run,
    (object) => (labelOf(object, QUARANTINED_FROM) === run.plan.object.uid ? NO_MARKS : undefined),
    'unmark',
  );
}

export function hasOtherController(object: JsonObject, ...ownUids: (string | null | undefined)[]): boolean {
  return ownersOf(object).some(({ controller, uid }) => controller && !ownUids.includes(uid));
}

export function stopPods(run: Run): Promise<void> {
  return forEachChild(run, (object, child) =>
    makesPods(child) && !hasOtherController(object, run.plan.object.uid) ? 'delete' : undefined,
  );
}

/** A reference to a job that is not there gets its holder deleted within seconds, so the job is read first. */
export async function relinkChildren(run: Run): Promise<void> {
  const { object: old, endpoint } = run.plan;
  const uid = run.entry.createdUid;
  if (uid === undefined || !(await run.read(uid))) {
    run.notes.push('The new job has already been deleted, so nothing was linked to it.');
    return;
  }
  const served = await run.workspace.cluster.discovery.versionsOf(endpoint);
  await forEachChild(run, (object, { ownerApiVersion, controller, blockOwnerDeletion }) => {
    const marked = labelOf(object, QUARANTINED_FROM) === old.uid;
    if (ownerReferenceTo(object, uid) || hasOtherController(object, old.uid, uid)) return marked ? NO_MARKS : undefined;
    const { group, version } = splitApiVersion(ownerApiVersion);
    const isServed = served.some((candidate) => candidate.group === group && candidate.version === version);
    const reference = { apiVersion: isServed ? ownerApiVersion : old.apiVersion, kind: old.kind, name: old.name, uid };
    const others = listAt(object, 'metadata', 'ownerReferences').filter((owner) => at(owner, 'uid') !== old.uid);
    return {
      ...(marked && NO_MARKS),
      ownerReferences: [
        ...others,
        { ...reference, ...(controller && { controller }), ...(blockOwnerDeletion && { blockOwnerDeletion }) },
      ],
    };
  });
}

import { checkOwners } from './owners.ts';
import { FIELD_MANAGER } from '../objects/managed-fields.ts';
import { ApiError, hasStatus } from '../cluster/errors.ts';
import { resourcePath } from '../cluster/paths.ts';
import { applyChanges, changesBetween, withValue } from '../json/changes.ts';
import { samePath } from '../json/path.ts';
import { at, deepEqual, type JsonObject } from '../json/value.ts';
import { annotationOf, describeRef, uidOf } from '../objects/metadata.ts';
import { truncate } from '../text/phrases.ts';

import { Refusal, type Step } from './plan.ts';
import { deleteSecret, storeInSecret } from './quarantine-store.ts';
import type { Run } from './run.ts';
import { markChildren, relinkChildren, stopPods, unmarkChildren } from './steps-children.ts';
import { deleteJob } from './steps-delete.ts';

/** On a re-created job until its children are linked. It holds the old uid, so a second run knows the job as ours. */
export const RESTORED_FROM = 'kubectl-mljob/restored-from';
const EVENTS = { group: '', version: 'v1', plural: 'events', kind: 'Event' };

export function performStep(step: Step, run: Run): Promise<void> {
  const { plan, workspace } = run;
  switch (step.do) {
    case 'patch':
      return patchJob(step, run);
    case 'check-owners':
      return checkOwners(workspace.cluster, plan.object, step);
    case 'store-archive':
      return storeInSecret(workspace.cluster, plan);
    case 'drop-archive':
      return deleteSecret(workspace.cluster, plan.object.namespace, step.secret);
    case 'mark-children':
      return markChildren(run);
    case 'unmark-children':
      return unmarkChildren(run);
    case 'delete':
      return deleteJob(run, step.propagation);
    case 'stop-pods':
      return stopPods(run);
    case 'create':
      return createJob(step.object, run);
    case 'restore-status':
      return restoreStatus(step.status, run).catch(noting(run, 'put its status back'));
    case 'relink-children':
      return relinkChildren(run);
    case 'finish-create':
      return finishCreate(run).catch(noting(run, `remove its ${RESTORED_FROM} annotation`));
    case 'record-event':
      return recordEvent(step, run).catch(noting(run, 'leave an Event'));
  }
}

/** For steps whose refusal loses nothing. */
const noting =
  (run: Run, what: string) =>
  (error: unknown): void => {
    if (!(error instanceof ApiError)) throw error;
    run.notes.push(`Could not ${what}: ${error.message}`);
  };

function patchJob({ changes, subresource, ifPresent }: Step & { do: 'patch' }, run: Run): Promise<void> {
  const { plan } = run;
  return run.untilSettled(async () => {
    const base = run.committed ? await run.read(plan.object.uid) : plan.before;
    if (!base && ifPresent) return;
    const pending = changes.filter(({ path, after }) => !deepEqual(at(base, ...path), after));
    if (base && pending.length === 0) return;
    const touchesSpec = pending.some(({ path }) => path[0] === 'spec');
    const holds = pending.every(({ path, before }) => path[0] === 'metadata' || deepEqual(at(base, ...path), before));
    if (!base || !holds || (touchesSpec && !deepEqual(base.spec, run.expected.spec))) {
      throw new Refusal(`${describeRef(plan.object)} was changed or deleted by someone else meanwhile`);
    }
    const result = await run.writer.patch(base, changesBetween(base, applyChanges(base, pending)), subresource);
    run.expected = result;
    // Server defaults may have filled in what we added, and an undo must not take them for a later edit.
    for (const change of plan.changes) {
      const stored = at(result, ...change.path);
      if (stored !== undefined && pending.some(({ path }) => samePath(path, change.path))) change.after = stored;
    }
  });
}

export const withRestoreMark = (object: JsonObject, uid: string | null): JsonObject =>
  withValue(object, ['metadata', 'annotations', RESTORED_FROM], uid);

async function createJob(object: JsonObject, run: Run): Promise<void> {
  const { plan, entry, writer } = run;
  const created = await writer.create(withRestoreMark(object, plan.object.uid)).catch(async (error: unknown) => {
    const holder = hasStatus(error, 409) ? await writer.read() : undefined;
    if (!holder) throw error;
    if (annotationOf(holder, RESTORED_FROM) === plan.object.uid) return holder;
    const why =
      uidOf(holder) === plan.object.uid ? 'a finalizer still holds the old job' : 'another job has taken its name';
    throw new Refusal(`cannot create ${describeRef(plan.object)}: ${why}`);
  });
  entry.createdUid = uidOf(created);
  run.committed = true;
}

/** Creating drops the status. It is put back unless the operator was quicker, as then the operator's is the truth. */
function restoreStatus(status: JsonObject, run: Run): Promise<void> {
  return run.untilSettled(async () => {
    const live = await run.read(run.entry.createdUid);
    if (live && live.status === undefined)
      await run.writer.patch(live, [{ path: ['status'], after: status }], 'status');
  });
}

function finishCreate(run: Run): Promise<void> {
  return run.untilSettled(async () => {
    const live = await run.read(run.entry.createdUid);
    const before = live && annotationOf(live, RESTORED_FROM);
    if (live && before !== undefined)
      await run.writer.patch(live, [{ path: ['metadata', 'annotations', RESTORED_FROM], before }]);
  });
}

async function recordEvent(
  { reason, message }: Step & { do: 'record-event' },
  { plan, entry, workspace }: Run,
): Promise<void> {
  const now = new Date(workspace.cluster.client.now()).toISOString();
  const body = {
    // Named after the history entry, so that a second run leaves no second Event.
    metadata: { name: `mljob.${plan.object.uid ?? ''}.${entry.id}` },
    involvedObject: { ...plan.object, uid: entry.createdUid ?? plan.object.uid },
    ...{ type: 'Warning', reason, message: truncate(message, 1000), firstTimestamp: now, lastTimestamp: now, count: 1 },
    source: { component: FIELD_MANAGER },
  };
  await workspace.cluster.client
    .send({ method: 'POST', path: resourcePath(EVENTS, plan.object.namespace), body })
    .catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
    });
}

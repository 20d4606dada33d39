import { planPlainReversal } from './plan-undo-plain.ts';
import { withValue } from '../json/changes.ts';
import { toDotted } from '../json/path.ts';
import { at, deepEqual, type JsonObject } from '../json/value.ts';
import { anyKind } from '../kinds/any-kind.ts';
import { registerKind } from '../kinds/registry.ts';
import { describeRef } from '../objects/metadata.ts';
import { subjectOf } from '../objects/subject.ts';
import { preview } from '../text/phrases.ts';
import { checkArchive } from './archive.ts';
import { isSameCluster } from './cluster-identity.ts';
import type { ClusterEntry } from './history.ts';
import { basisOf } from './plan-basis.ts';
import { planEdit } from './plan-edit.ts';
import { planQuarantine } from './plan-quarantine.ts';
import { planReturn } from './plan-restore.ts';
import { Refusal, type Plan } from './plan.ts';
import { labelFor, secretNameFor, secretObstacle } from './quarantine-store.ts';
import { archivedSubject, readSubject, type Workspace } from './workspace.ts';

export async function planUndo(workspace: Workspace, entry: ClusterEntry, force = false): Promise<Plan> {
  if (!isSameCluster(entry.cluster, workspace.identity)) {
    throw new Refusal(
      `change ${entry.id} was made in another cluster: ${entry.cluster.server} (context "${entry.cluster.context}")`,
      ['Nothing was changed. Pass the --context of that cluster.'],
    );
  }
  // The change may have been to a kind that was named only for that one command.
  const { endpoint } = entry.plan;
  if (!entry.plan.plain) registerKind(anyKind(endpoint, [endpoint.version]));
  const command = ['undo', entry.id, ...(force ? ['--force'] : [])];
  return { ...(await planReversal(workspace, entry, force)), action: 'undo', undoes: entry.id, command };
}

async function planReversal(
  workspace: Workspace,
  entry: ClusterEntry,
  force: boolean,
): Promise<Omit<Plan, 'action' | 'command'>> {
  const { plan, createdUid } = entry;
  const current = { ...plan.object, uid: createdUid ?? plan.object.uid };
  if (plan.plain) return planPlainReversal(workspace, entry, current);
  if (plan.outcome === 'edited' || (plan.outcome === 'replaced' && createdUid)) {
    const subject = await readSubject(workspace, current);
    const options = { action: 'undo' as const, command: [], recreate: plan.outcome === 'replaced', force };
    return planEdit(workspace, subject, withoutChanges(subject.job.raw, entry), options);
  }
  if (plan.outcome === 'created') return planQuarantine(workspace, current, { reason: `undoing ${entry.id}` });

  const archive = checkArchive({ object: plan.before, children: plan.children }, labelFor(plan.object));
  const subject = await archivedSubject(workspace, plan.object, archive.object);
  if (plan.outcome !== 'discarded') {
    const secret = plan.steps.some((step) => step.do === 'store-archive') ? secretNameFor(plan.object) : undefined;
    return planReturn(workspace, subject, archive, archive.object, { force, secret });
  }
  const basis = { ...basisOf(subject), children: archive.children, reason: plan.reason };
  const obstacle = await secretObstacle(workspace.cluster, basis);
  return {
    ...basis,
    outcome: 'quarantined',
    steps: [...(obstacle ? [] : [{ do: 'store-archive' } as const]), { do: 'mark-children' }],
    effects: ['The job is in quarantine again, and can be restored. Pods that were deleted do not come back.'],
    warnings: obstacle ? [`The only archive will be in this machine's history: ${obstacle}.`] : [],
  };
}

/** The job with each changed field as it was. Edits made since to other fields stay; edits to these stop the undo. */
function withoutChanges(live: JsonObject, { id, plan }: ClusterEntry): JsonObject {
  return plan.changes.reduce((document, { path, before, after }) => {
    const now = at(live, ...path);
    if (deepEqual(now, before)) return document;
    // The status has moved on, as it should.
    if (path[0] === 'status' && !deepEqual(now, after)) return document;
    const parent = path.slice(0, -1);
    const sameItem = at(live, ...parent) !== undefined && subjectOf(live, parent) === subjectOf(plan.before, parent);
    if (deepEqual(now, after) && sameItem) return withValue(document, path, before);
    throw new Refusal(
      `${toDotted(path)} of ${describeRef(plan.object)} was edited after change ${id}, and an undo would overwrite that`,
      [`Nothing was changed. Before that change it was ${before === undefined ? 'not set' : preview(before, 200)}.`],
    );
  }, live);
}

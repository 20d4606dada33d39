import { RejectedError } from '../../base/errors.ts';
import { deepEqual, type Json } from '../../base/json/value.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import { describeRef, isTerminating, uidOf } from '../../kube/metadata.ts';
import { entriesHere, unfinishedHere, type ClusterEntry } from '../../store/history.ts';
import { clusterVerdict } from '../live/same-cluster.ts';
import type { Plan } from '../plan.ts';
import { actionOf } from '../registry.ts';
import type { Workspace } from '../workspace.ts';
import { JobWriter } from './job-writer.ts';
import { wasCreatedBy } from './steps/create.ts';
import { isKnownStep } from './steps/labels.ts';
import { isBeingChanged, waitForTurn } from './turns.ts';

export function requireKnownSteps({ history }: Workspace, entry: ClusterEntry): void {
  if (entry.plan.steps.every(isKnownStep)) return;
  throw new RejectedError(
    `change ${entry.id} of ${describeRef(entry.plan.object)} has a step that this kubectl mljob does not know`,
    [`Nothing was changed. Use the release that made the change. The job as it was is in ${history.pathOf(entry)}.`],
  );
}

/**
 * The rest of an interrupted change, if it had gone too far to be planned again: its job is deleted, or its new job
 * exists. Before that point, running the command again simply starts over.
 */
export async function findInterrupted(
  workspace: Workspace,
  concerns: (plan: Plan) => boolean,
): Promise<Plan | undefined> {
  if (!unfinishedHere(workspace).some(({ plan }) => concerns(plan))) return undefined;
  const entries = entriesHere(workspace);
  const entry = entries.find(({ plan }) => concerns(plan));
  if (!entry || entry.finished) return undefined;
  if (isBeingChanged(workspace, entry.plan)) {
    await waitForTurn(workspace, entry.plan);
    return findInterrupted(workspace, concerns);
  }
  // A later change to the job supersedes this one.
  const targetOf = ({ plan }: ClusterEntry): Json => plan.guard?.guarded ?? plan.object.uid;
  if (entries.find((other) => deepEqual(targetOf(other), targetOf(entry))) !== entry) return undefined;
  if (!(await (actionOf(entry.plan)?.isResumable ?? isPastReturn)(workspace, entry))) return undefined;
  const verdict = await clusterVerdict(workspace, entry);
  if (verdict === 'other') return undefined;
  requireKnownSteps(workspace, entry);
  if (verdict === 'unknown' && entry.plan.outcome === 'replaced') {
    throw new RejectedError(`nothing shows that the interrupted change ${entry.id} was made in this cluster`, [
      'Nothing was changed. If it was, this creates the job again as it was:',
      suggestCommand(workspace, 'undo', entry.id, '--force'),
    ]);
  }
  const effects = [`This finishes the ${entry.plan.action} that was interrupted (${entry.id}).`];
  // The forecast was of pods that may have ended long ago. That of a copy is of no pod, and names the copy.
  const forecast = entry.plan.outcome === 'copied' ? entry.plan.forecast : undefined;
  return { ...entry.plan, effects, forecast, resumes: entry.id };
}

/** Changes that ran side by side were interrupted together. */
export async function findAllInterrupted(workspace: Workspace, concerns: (plan: Plan) => boolean): Promise<Plan[]> {
  const begun = unfinishedHere(workspace).filter(({ plan }) => concerns(plan));
  const plans = await Promise.all(
    [...new Set(begun.map(({ plan }) => plan.object.uid))].map((uid) =>
      findInterrupted(workspace, (plan) => plan.object.uid === uid && concerns(plan)),
    ),
  );
  return plans.filter((plan) => plan !== undefined);
}

async function isPastReturn({ cluster }: Workspace, entry: ClusterEntry): Promise<boolean> {
  const { plan } = entry;
  if (plan.outcome === 'edited') return false;
  if (plan.outcome === 'discarded') return entry.stepsDone > 0 || plan.steps[0]?.do !== 'lock-archive';
  const live = await new JobWriter(cluster, plan).read();
  if (live && wasCreatedBy(entry, live)) return true;
  if (plan.outcome === 'created') return false;
  return !live || (uidOf(live) === plan.object.uid && isTerminating(live));
}

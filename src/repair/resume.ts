import { annotationOf, isTerminating, uidOf } from '../objects/metadata.ts';
import type { ClusterEntry } from './history.ts';
import { JobWriter } from './job-writer.ts';
import type { Plan } from './plan.ts';
import { RESTORED_FROM } from './steps.ts';
import { entriesHere, type Workspace } from './workspace.ts';

/**
 * The rest of an interrupted change, if it had gone too far to be planned afresh: its job is deleted, or its new job
 * exists. Before that point, running the command again simply starts over.
 */
export async function findInterrupted(
  workspace: Workspace,
  concerns: (plan: Plan) => boolean,
): Promise<Plan | undefined> {
  const entries = entriesHere(workspace);
  const entry = entries.find(({ plan }) => concerns(plan));
  if (!entry || entry.finished) return undefined;
  // Whatever was done to the job since has overtaken it.
  if (entries.find(({ plan }) => plan.object.uid === entry.plan.object.uid) !== entry) return undefined;
  if (!(await isPastReturn(entry, workspace))) return undefined;
  const effects = [`This finishes the ${entry.plan.action} that was interrupted (${entry.id}).`];
  return { ...entry.plan, effects, resumes: entry.id };
}

async function isPastReturn({ plan, createdUid }: ClusterEntry, { cluster }: Workspace): Promise<boolean> {
  if (plan.outcome === 'edited') return false;
  if (plan.outcome === 'discarded') return true;
  const live = await new JobWriter(cluster, plan).read();
  if (live && (uidOf(live) === createdUid || annotationOf(live, RESTORED_FROM) === plan.object.uid)) return true;
  if (plan.outcome === 'created') return false;
  return !live || (uidOf(live) === plan.object.uid && isTerminating(live));
}

// The second template of kinds whose operator merges one from a ConfigMap into every job.
import type { Job } from '../inventory/job.ts';
import { startsWith } from '../json/path.ts';
import { at, type Json } from '../json/value.ts';
import type { Role, SharedTemplate } from '../kinds/kind.ts';
import { compareTemplates, isLoss } from './compare.ts';
import { deliberateCause } from './deliberate.ts';
import type { Cause } from './difference.ts';
import { stalePod } from './edits.ts';
import { lastStageOf, traceTemplate, type Loss, type Outcome } from './stages.ts';

/** What the shared template asks for and the pod lacks, except where the job sets a value of its own, which wins. */
export function traceShared(template: Json, own: Json | undefined, outcome: Outcome): Loss[] {
  const losses = traceTemplate(template, outcome, false).filter(isLoss);
  if (!losses.some(({ change }) => change === 'changed')) return losses;
  const notFromJob = compareTemplates(own, lastStageOf(outcome), true).filter(({ change }) => change === 'added');
  return losses.filter(
    (loss) => loss.change !== 'changed' || notFromJob.some(({ actualPath }) => startsWith(loss.actualPath, actualPath)),
  );
}

export function sharedCause(job: Job, role: Role, shared: SharedTemplate, loss: Loss, outcome: Outcome): Cause {
  const known =
    deliberateCause(job, role, loss, lastStageOf(outcome) ?? null) ??
    (loss.lostAt === 'pod' ? stalePod(job, role.template, loss, outcome) : undefined);
  if (known) return known;
  const merge = shared.mergeLoss(loss.path, at(job.raw, ...role.template));
  if (merge) {
    return { code: 'template-merge', summary: merge, remedy: `Repeat the setting in the ${job.kind.kind} itself.` };
  }
  return {
    code: 'unknown',
    summary: `${job.operator.profile.operator} reads the ConfigMap only when it starts, and may not have seen this setting.`,
    remedy: `Restart the operator, then update the ${job.kind.kind}.`,
    doubtful: true,
  };
}

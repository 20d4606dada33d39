import { type Change, changesBetween, withValue } from '../../base/json/changes.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { isMarkedInvalid } from '../../inventory/decoding.ts';
import type { Job } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { annotationOf, type ObjectRef } from '../../kube/metadata.ts';
import type { Step } from '../../store/stored-plan.ts';
import type { Action, Decisions } from '../action.ts';
import { forecastEdit } from '../effects/forecast-edit.ts';
import { makerWarning } from '../effects/maker-effects.ts';
import { applyWarning, reversalWarnings, unblockEffect } from '../effects/warnings.ts';
import { readSettledSubject } from '../live/settled.ts';
import type { Plan } from '../plan.ts';
import { basisOf, blockingWarning, wouldDecode } from '../planning/basis.ts';
import { ChoiceNeeded, fixableFindings, resolveEdits, scopeFor, settingFlags } from '../planning/edits.ts';
import { planRecreation } from '../planning/recreate.ts';
import { statusWithoutFailure } from '../planning/fresh-metadata.ts';
import type { Subject, Workspace } from '../workspace.ts';
import { resubmitAction } from './resubmit.ts';

/** Set with the fix and removed after it. The removal is the write that makes the operator reconcile the job. */
const WAKE_PATH = ['metadata', 'annotations', 'kubectl-mljob/waking'] as const;

export interface EditOptions {
  action: string;
  command: string[];
  recreate?: boolean;
  force?: boolean;
}

/** Whether `fix` has work here even if every value decodes. */
export const needsStatusReset = (job: Job): boolean =>
  isMarkedInvalid(job) || annotationOf(job.raw, WAKE_PATH[2]) !== undefined;

export const fixAction: Action<ObjectRef, Decisions> = {
  name: 'fix',
  plan: planFix,
  shortcut: { key: 'f', help: 'Fix what has an obvious patch' },
};

async function planFix(workspace: Workspace, ref: ObjectRef, { settings, recreate, force }: Decisions): Promise<Plan> {
  if (settings.some(({ isForCopy }) => isForCopy)) return resubmitAction.plan(workspace, ref, { settings });
  const subject = await readSettledSubject(workspace, ref);
  const findings = await fixableFindings(subject.job, subject.context, scopeFor(settings));
  const { desired, open, notes } = resolveEdits(subject.job, findings, settings);
  if (open.length > 0) throw new ChoiceNeeded(subject.job, open);
  const flags = [...settingFlags(settings), ...(recreate ? ['--recreate'] : []), ...(force ? ['--force'] : [])];
  const plan = await planEdit(workspace, subject, desired, {
    action: 'fix',
    command: ['fix', ...jobArguments(ref), ...flags],
    recreate,
    force,
  });
  return {
    ...plan,
    warnings: [...notes, ...plan.warnings, ...(findings.length > 0 ? applyWarning(subject.job.raw) : [])],
  };
}

/** Makes the stored job into `desired`. */
export async function planEdit(
  workspace: Workspace,
  subject: Subject,
  desired: JsonObject,
  options: EditOptions,
): Promise<Plan> {
  const { job } = subject;
  const decodes = wouldDecode(job, desired);
  const common = {
    ...basisOf(subject),
    action: options.action,
    command: options.command,
    changes: changesBetween(job.raw, desired),
    warnings: [
      ...blockingWarning(job, desired),
      ...reversalWarnings(job.raw, 'reverse the change'),
      ...makerWarning(job, desired),
    ],
  };
  const unblocks = decodes ? unblockEffect(job) : [];
  const own = options.recreate
    ? await planRecreation(workspace, subject, desired, !!options.force)
    : {
        ...(await forecastEdit(workspace, subject, desired)),
        outcome: 'edited' as const,
        steps: patchSteps(subject, desired, decodes),
      };
  return { ...common, ...own, effects: [...unblocks, ...own.effects], warnings: [...common.warnings, ...own.warnings] };
}

/**
 * A job that was marked Failed for its spec is fixed in this order: clear the status, fix the spec, write once more.
 * Fixing the spec first makes the operator delete the "failed" job's pods, or crash on its missing completionTime.
 */
function patchSteps({ job, endpoint }: Subject, desired: JsonObject, decodes: boolean): Step[] {
  const statusSubresource = endpoint.hasStatusSubresource ? ({ subresource: 'status' } as const) : {};
  const clearsFailed = decodes && isMarkedInvalid(job);
  const target = clearsFailed ? withValue(desired, ['status'], statusWithoutFailure(job, desired)) : desired;
  const changes = changesBetween(job.raw, target);
  const separate = endpoint.hasStatusSubresource || clearsFailed;
  const status = separate ? changes.filter(({ path }) => path[0] === 'status') : [];
  const main = changes.filter((change) => !status.includes(change));

  // An operator that skips undecodable jobs also skips the update that fixes one.
  const skipsUpdate =
    decodes &&
    !wouldDecode(job, job.raw) &&
    job.operator.candidates.some(({ decoding: { scope } }) => scope === 'object');
  const marker = changesBetween(job.raw, withValue(job.raw, WAKE_PATH, 'true'));
  const wakes = skipsUpdate && !main.some(({ path }) => path[0] === 'metadata');
  const patch = (label: string, changes: Change[], options = {}): Step[] =>
    changes.length > 0 ? [{ do: 'patch', label, changes, ...options }] : [];
  const statusStep = patch(clearsFailed ? 'Clear the Failed condition' : 'Patch the status', status, statusSubresource);
  const mainStep = patch('Patch the job', wakes ? [...main, ...marker] : main);
  const unmark = wakes || marker.length === 0 ? [{ path: WAKE_PATH, before: 'true' }] : [];
  const wakeStep = patch('Update the job once more, so that the operator reconciles it', unmark, { unrehearsed: true });
  return clearsFailed ? [...statusStep, ...mainStep, ...wakeStep] : [...mainStep, ...statusStep, ...wakeStep];
}

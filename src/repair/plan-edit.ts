import { isMarkedInvalid } from '../inventory/decoding.ts';
import { isFinished, type Job } from '../inventory/job.ts';
import { jobArguments } from '../inventory/selection.ts';
import { changesBetween, withValue, type Change } from '../json/changes.ts';
import type { JsonObject } from '../json/value.ts';
import type { EditEffect } from '../kinds/kind.ts';
import { annotationOf, describeRef, isTerminating, type ObjectRef } from '../objects/metadata.ts';
import { listed } from '../text/phrases.ts';
import { childrenIn, loosePodsOf, takeCensus } from './children.ts';
import { ChoiceNeeded, mendableFindings, resolveEdits, settingFlags, type Setting } from './edits.ts';
import { applyWarning, livePodsOf, podEffect, reversalWarnings, unblockEffect } from './effects.ts';
import { basisOf, blockingWarning, censusWarning, wouldDecode } from './plan-basis.ts';
import { Refusal, type Plan, type Step } from './plan.ts';
import { foreignFinalizersOf, planCreation, revivedStatus } from './recreation.ts';
import { readSubject, type Subject, type Workspace } from './workspace.ts';

/** Set with the fix and removed after it. The removal is the write that makes tf-operator look at the job again. */
const WAKE_PATH = ['metadata', 'annotations', 'kubectl-mljob/waking'] as const;

export interface EditOptions {
  action: Plan['action'];
  command: string[];
  recreate?: boolean;
  force?: boolean;
}

/** Whether `fix` has work here even if every value decodes. */
export const needsReviving = (job: Job): boolean =>
  isMarkedInvalid(job) || annotationOf(job.raw, WAKE_PATH[2]) !== undefined;

export async function planFix(
  workspace: Workspace,
  ref: ObjectRef,
  { settings, recreate, force }: { settings: readonly Setting[]; recreate?: boolean; force?: boolean },
): Promise<Plan> {
  const subject = await readSubject(workspace, ref);
  const findings = await mendableFindings(subject.job, subject.context);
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
    warnings: [...blockingWarning(job, desired), ...reversalWarnings(job.raw, 'reverse the change')],
  };
  const unblocks = decodes ? unblockEffect(job) : [];
  if (!options.recreate) {
    const { effects, disruption } = editEffects(job, common.changes, decodes);
    return {
      ...common,
      outcome: 'edited',
      steps: patchSteps(subject, desired, decodes),
      effects: [...unblocks, ...effects],
      disruption,
    };
  }

  const finalizers = foreignFinalizersOf(job.raw);
  if (finalizers.length > 0 || isTerminating(job.raw)) {
    const why =
      finalizers.length > 0 ? `the finalizer ${listed(finalizers)} would keep its name taken` : 'it is being deleted';
    throw new Refusal(`${describeRef(job.ref)} cannot be re-created: ${why}`, [
      'Nothing was changed. Quarantine it, and restore it with --fix once it has gone.',
    ]);
  }
  const census = await takeCensus(workspace.cluster, job.ref.namespace ?? '');
  const children = childrenIn(census, job.ref, loosePodsOf(job));
  const creation = await planCreation(workspace.cluster, subject, desired, {
    force: !!options.force,
    hasChildren: children.length > 0,
  });
  const restarts = effectOfEdit(job) === 'restart';
  return {
    ...common,
    children,
    outcome: 'replaced',
    steps: [
      ...(children.length > 0 ? [{ do: 'mark-children' } as const] : []),
      { do: 'delete', propagation: 'Orphan' },
      ...creation.steps,
    ],
    effects: [
      ...unblocks,
      'The job gets a new uid.',
      podEffect(job, restarts ? 'will be replaced by the operator' : 'will keep running, with the old values'),
    ],
    warnings: [
      ...common.warnings,
      ...creation.warnings,
      ...censusWarning(job, census, 'will be left without an owner'),
    ],
    disruption: 'it would be deleted and created again',
  };
}

/**
 * A job that was marked Failed for its spec is revived in this order: clear the status, mend the spec, write once more.
 * Mending first makes the operator delete the "failed" job's pods, or crash on its missing completionTime.
 */
function patchSteps({ job, endpoint }: Subject, desired: JsonObject, decodes: boolean): Step[] {
  const statusSubresource = endpoint.hasStatusSubresource ? ({ subresource: 'status' } as const) : {};
  const revives = decodes && isMarkedInvalid(job);
  const target = revives ? withValue(desired, ['status'], revivedStatus(job, desired)) : desired;
  const changes = changesBetween(job.raw, target);
  const separate = endpoint.hasStatusSubresource || revives;
  const status = separate ? changes.filter(({ path }) => path[0] === 'status') : [];
  const main = changes.filter((change) => !status.includes(change));

  // An operator that skips undecodable jobs also skips the update that mends one.
  const skipsUpdate =
    decodes && !wouldDecode(job, job.raw) && job.operator.candidates.some(({ decoding }) => decoding === 'object');
  const marker = changesBetween(job.raw, withValue(job.raw, WAKE_PATH, 'true'));
  const wakes = skipsUpdate && !main.some(({ path }) => path[0] === 'metadata');
  const statusStep: Step[] =
    status.length > 0
      ? [
          {
            do: 'patch',
            label: revives ? 'Clear its Failed status' : 'Patch its status',
            changes: status,
            ...statusSubresource,
          },
        ]
      : [];
  const mainChanges = wakes ? [...main, ...marker] : main;
  const mainStep: Step[] =
    mainChanges.length > 0 ? [{ do: 'patch', label: 'Patch the job', changes: mainChanges }] : [];
  const wakeStep: Step[] =
    wakes || marker.length === 0
      ? [
          {
            do: 'patch',
            label: 'Write to it once more, so that the operator looks at it',
            changes: [{ path: WAKE_PATH, before: 'true' }],
            unrehearsed: true,
          },
        ]
      : [];
  return revives ? [...statusStep, ...mainStep, ...wakeStep] : [...mainStep, ...statusStep, ...wakeStep];
}

function effectOfEdit({ raw, operator: { profile } }: Job): EditEffect {
  return typeof profile.onEdit === 'function' ? profile.onEdit(raw) : profile.onEdit;
}

function editEffects(job: Job, changes: readonly Change[], decodes: boolean): Pick<Plan, 'effects' | 'disruption'> {
  const mayHavePods = livePodsOf(job).length > 0 || !job.podsKnown;
  if (decodes && isMarkedInvalid(job)) {
    return {
      effects: ['The job was marked Failed for its spec, and will run again.', podEffect(job, 'will be kept')],
      disruption: 'it would revive a failed job',
    };
  }
  const { freelyEdited = [] } = job.operator.profile;
  const touchesPods = changes.some(({ path }) => path[0] === 'spec' && !freelyEdited.includes(String(path[1])));
  const effect = touchesPods ? effectOfEdit(job) : 'new-pods';
  if (effect === 'restart' && isFinished(job)) {
    return {
      effects: ['The job has finished, and an edit may make it run again.'],
      disruption: 'it could run a finished job again',
    };
  }
  if (effect === 'restart' && job.kind.isGeneric && mayHavePods) {
    return {
      effects: [podEffect(job, 'may be replaced: what its controller does on an edit is not known')],
      disruption: 'it could restart the job',
    };
  }
  if (mayHavePods && effect === 'restart') {
    return {
      effects: [podEffect(job, 'will be replaced: an edit restarts this kind of job')],
      disruption: 'it would restart the job',
    };
  }
  if (
    mayHavePods &&
    decodes &&
    !wouldDecode(job, job.raw) &&
    (isFinished(job) || job.state === 'Suspended' || isTerminating(job.raw))
  ) {
    const state = isTerminating(job.raw) ? 'being deleted' : job.state;
    return {
      effects: [podEffect(job, `may be deleted once the operator sees that the job is ${state}`)],
      disruption: 'the operator may then delete its pods',
    };
  }
  if (isFinished(job))
    return { effects: ['The job has finished, and an edit does not run it again. Submit it anew for that.'] };
  if (effect === 'ignored' && job.children.length > 0) {
    return {
      effects: [
        podEffect(job, 'will keep running'),
        'The operator has already acted on the old values, and will not pass the change on. Submit the job anew for that.',
      ],
    };
  }
  return { effects: [podEffect(job, 'will keep running; the change reaches only pods that are created later')] };
}

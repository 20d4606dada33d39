import { describeFault } from '../decode/describe.ts';
import { mend } from '../decode/mend.ts';
import { fatalFaults } from '../inventory/decoding.ts';
import { isFinished, type Job } from '../inventory/job.ts';
import { jobArguments } from '../inventory/selection.ts';
import { changesBetween, withValue } from '../json/changes.ts';
import { toDotted } from '../json/path.ts';
import { stringAt } from '../json/value.ts';
import type { ObjectRef } from '../objects/metadata.ts';
import { capitaliseArticle, listed } from '../text/phrases.ts';
import { childrenIn, loosePodsOf, takeCensus } from './children.ts';
import { blueprintWarning, podEffect, reversalWarnings, unblockEffect } from './effects.ts';
import { basisOf, censusWarning } from './plan-basis.ts';
import type { Plan, Step } from './plan.ts';
import { openQuarantine, secretObstacle, type Quarantine } from './quarantine-store.ts';
import { foreignFinalizersOf } from './recreation.ts';
import { makesPods } from './steps-children.ts';
import { archivedSubject, readSubject, type Subject, type Workspace } from './workspace.ts';

export interface QuarantineOptions {
  stopPods?: boolean;
  reason?: string;
}

function defaultReason(job: Job): string {
  const [fault] = fatalFaults(job);
  return fault ? `${toDotted(fault.path)} ${describeFault(fault)}` : 'no reason was given';
}

/** Labels, `suspend` and conditions are read after decoding, so only taking the job away frees its operator. */
export async function planQuarantine(
  workspace: Workspace,
  ref: ObjectRef,
  { stopPods, reason: given }: QuarantineOptions,
): Promise<Plan> {
  const subject = await readSubject(workspace, ref);
  const { job } = subject;
  const census = await takeCensus(workspace.cluster, ref.namespace ?? '');
  const reason = given ?? defaultReason(job);
  const basis = { ...basisOf(subject), children: childrenIn(census, job.ref, loosePodsOf(job)), reason };
  const obstacle = ref.namespace ? await secretObstacle(workspace.cluster, basis) : 'it has no namespace for a Secret';
  const finalizers = foreignFinalizersOf(job.raw);
  const restore = [
    'kubectl mljob restore',
    ...jobArguments(ref),
    ...(fatalFaults(job).length > 0 ? ['--fix'] : []),
  ].join(' ');
  const cleanUps = finalizers.flatMap((name) => stringAt(job.operator.profile.finalizers, name) ?? []);

  const steps: (Step | false | undefined)[] = [
    !obstacle && { do: 'store-archive' },
    basis.children.length > 0 && { do: 'mark-children' },
    { do: 'delete', propagation: 'Orphan' },
    ...(finalizers.length > 0 ? defusingSteps(subject) : []),
    stopPods && basis.children.some(makesPods) && { do: 'stop-pods' },
    !!ref.namespace && {
      do: 'record-event',
      reason: 'Quarantined',
      message: `Quarantined: ${reason}. To bring it back: ${restore}`,
    },
  ];
  const warnings = [
    obstacle && `The only archive will be in this machine's history, so only you can restore it: ${obstacle}.`,
    finalizers.length > 0 &&
      `The finalizer ${listed(finalizers)} keeps the job terminating, and is left alone. ${cleanUps.length > 0 ? `${capitaliseArticle(job.operator.profile.operator)} then ${listed(cleanUps)}` : 'Its controller may clean up what the job owns'}, and the job cannot be restored until it has gone.`,
    isFinished(job) && job.state === 'Succeeded' && 'The job has succeeded. Restoring it may run it again.',
    ...censusWarning(job, census, 'will survive, but cannot be linked to it again'),
    ...blueprintWarning(job),
    ...reversalWarnings(job.raw, 'create it again'),
  ];
  return {
    ...basis,
    action: 'quarantine',
    outcome: 'quarantined',
    steps: steps.filter((step) => !!step),
    effects: [
      ...unblockEffect(job),
      podEffect(
        job,
        stopPods
          ? 'will be deleted'
          : finalizers.length > 0
            ? 'will be left, but see the warning'
            : 'will keep running, with no operator to manage or restart anything',
      ),
    ],
    warnings: warnings.filter((warning) => typeof warning === 'string'),
    command: [
      'quarantine',
      ...jobArguments(ref),
      ...(stopPods ? ['--stop-pods'] : []),
      ...(given ? ['--reason', given] : []),
    ],
  };
}

/** A terminating job stays in the operator's list. The archive has the real values, so any that decode will do. */
function defusingSteps({ job, endpoint }: Subject): Step[] {
  const harmless = fatalFaults(job).reduceRight(
    (raw, { path, value, type }) => withValue(raw, path, mend(value, type).readings[0]),
    job.raw,
  );
  const changes = changesBetween(job.raw, harmless);
  const status = changes.filter(({ path }) => endpoint.hasStatusSubresource && path[0] === 'status');
  const common = { do: 'patch', ifPresent: true, unrehearsed: true } as const;
  const steps: (Step & { do: 'patch' })[] = [
    {
      ...common,
      label: 'Make the terminating job decodable',
      changes: changes.filter((change) => !status.includes(change)),
    },
    { ...common, label: "Make the terminating job's status decodable", changes: status, subresource: 'status' },
  ];
  return steps.filter((step) => step.changes.length > 0);
}

/** Ends a quarantine for good, or only stops the pods that it kept. */
export async function planAfterQuarantine(
  workspace: Workspace,
  quarantine: Quarantine,
  { discard, stopPods }: { discard: boolean; stopPods: boolean },
): Promise<Plan> {
  const { ref, secret, reason } = quarantine;
  const { object, children } = await openQuarantine(workspace.cluster, quarantine);
  const subject = await archivedSubject(workspace, ref, object);
  const steps: (Step | false | undefined)[] = [
    stopPods && children.some(makesPods) && { do: 'stop-pods' },
    discard && children.length > 0 && { do: 'unmark-children' },
    discard && secret !== undefined && { do: 'drop-archive', secret },
    // Already there. The step records that this quarantine has a Secret.
    !discard && secret !== undefined && { do: 'store-archive' },
  ];
  const kept = 'Any pods that it left keep running, with no owner. Add --stop-pods to delete them.';
  return {
    ...basisOf(subject),
    ...{ children, reason },
    action: discard ? 'discard' : 'quarantine',
    outcome: discard ? 'discarded' : 'quarantined',
    steps: steps.filter((step) => !!step),
    effects: [
      ...(discard ? ["The job can no longer be restored, except by undoing this from this machine's history."] : []),
      stopPods ? 'Any pods that it left will be deleted.' : kept,
    ],
    warnings: [],
    command: [
      'quarantine',
      ...jobArguments(ref),
      ...(discard ? ['--discard'] : []),
      ...(stopPods ? ['--stop-pods'] : []),
    ],
  };
}

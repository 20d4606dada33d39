import { RejectedError } from '../../base/errors.ts';
import { changesBetween, withValue } from '../../base/json/changes.ts';
import { toDotted } from '../../base/json/path.ts';
import { stringAt } from '../../base/json/value.ts';
import { capitaliseArticle, count, listed } from '../../base/text/phrases.ts';
import { shellCommand, suggestCommand } from '../../base/text/shell.ts';
import { describeType } from '../../decode/describe.ts';
import { mend } from '../../decode/mend.ts';
import { fatalDecodeErrors } from '../../inventory/decoding.ts';
import { allPodsOf, isFinished, type Job } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { describeRef, type ObjectRef } from '../../kube/metadata.ts';
import { whySecretFails } from '../../store/quarantine-store.ts';
import type { PodFate } from '../../store/stored-forecast.ts';
import type { Step } from '../../store/stored-plan.ts';
import type { Action } from '../action.ts';
import { claimWarnings, podSentence, quotaSentence } from '../effects/forecast-text.ts';
import { isRunningPod } from '../effects/forecast.ts';
import { templateKindWarning, reversalWarnings, unblockEffect } from '../effects/warnings.ts';
import { makesPods } from '../executor/steps/children.ts';
import { childrenOf, listNamespace } from '../live/children.ts';
import { readHoldings } from '../live/holdings.ts';
import { readSettledSubject } from '../live/settled.ts';
import type { Plan } from '../plan.ts';
import { basisOf, unlistedKindsWarning } from '../planning/basis.ts';
import { completionsWithoutPod, mayPatchStatus } from '../planning/creation.ts';
import { planQueueExit } from '../planning/queue-exit.ts';
import { admissionIfQueued } from '../planning/queueing.ts';
import { whyPodsAreLost } from '../planning/readmission.ts';
import { foreignFinalizersOf } from '../planning/fresh-metadata.ts';
import { forecastStopping, uidsOf } from '../planning/release.ts';
import type { Subject, Workspace } from '../workspace.ts';

export interface QuarantineOptions {
  stopPods?: boolean;
  reason?: string;
}

/** It goes into an Event and an annotation, which more people may read than the job, so it never holds the value. */
function defaultReason(job: Job): string {
  const [fault] = fatalDecodeErrors(job);
  return fault ? `${toDotted(fault.path)} must be ${describeType(fault.type)}` : 'no reason was given';
}

const POD_FATES: Partial<Record<PodFate, string>> = {
  deleted: 'will be deleted',
  unknown: 'will be left, but see the warning',
  kept: 'will keep running, with no operator to manage or restart anything',
};

export const quarantineAction: Action<ObjectRef, QuarantineOptions> = {
  name: 'quarantine',
  plan: planQuarantine,
  shortcut: {
    key: 'x',
    help: 'Quarantine: free the operator, and keep the pods',
    forJob: (workspace, ref) => planQuarantine(workspace, ref, {}),
  },
};

/** Labels, `suspend` and conditions are read after decoding, so only taking the job away frees its operator. */
async function planQuarantine(
  workspace: Workspace,
  ref: ObjectRef,
  { stopPods, reason: given }: QuarantineOptions,
): Promise<Plan> {
  const { cluster } = workspace;
  const subject = await readSettledSubject(workspace, ref);
  const { job, context } = subject;
  const listing = await listNamespace(cluster, ref.namespace ?? '');
  const holdings = await readHoldings(cluster, ref.namespace, context.inventory.graph, listing.objects);
  const reason = given ?? defaultReason(job);
  const [children, admission] = [childrenOf(job, listing), admissionIfQueued(job, holdings)];
  const basis = { ...basisOf(subject), children, admission, reason };
  const secretProblem = ref.namespace ? await whySecretFails(cluster, basis) : 'the job has no namespace for a Secret';
  const finalizers = foreignFinalizersOf(job.raw);
  const cleanUps = finalizers.flatMap((name) => stringAt(job.operator.profile.status.finalizers, name) ?? []);
  if (!stopPods && cleanUps.length > 0) requireKeptPods(workspace, job);
  const fate = stopPods ? 'deleted' : finalizers.length > 0 ? 'unknown' : 'kept';
  const stopping = forecastStopping(subject, children, holdings, fate, job.podsKnown);
  const queue = await planQueueExit(workspace, subject, { children, holdings, stopping, isQueued: !!admission });
  const restore = ['restore', ...jobArguments(ref), ...(fatalDecodeErrors(job).length > 0 ? ['--fix'] : [])];

  const steps: (Step | false | undefined)[] = [
    !secretProblem && { do: 'store-archive' },
    children.length > 0 && { do: 'mark-children' },
    queue.leaving.length > 0 && { do: 'leave-queue', uids: uidsOf(queue.leaving) },
    { do: 'delete', propagation: queue.cascades ? 'Background' : 'Orphan' },
    ...(finalizers.length > 0 ? makeDecodableSteps(subject) : []),
    stopPods && children.some(makesPods(workspace.registry)) && { do: 'stop-pods' },
    queue.released.length > 0 && { do: 'release-quota', uids: uidsOf(queue.released) },
    !!ref.namespace && {
      do: 'record-event',
      reason: 'Quarantined',
      message: `Quarantined: ${reason}. To restore the job: kubectl mljob ${shellCommand(restore)}`,
    },
  ];
  const lostOnRestore = admission && stopping.pods.uids?.length !== 0 && !stopPods && whyPodsAreLost(job);
  const forgotten = isFinished(job) ? 0 : completionsWithoutPod(job, stopPods ? [] : stopping.allPods);
  const warnings = [
    secretProblem &&
      `The only archive will be in this machine's history, so only you can restore it: ${secretProblem}.`,
    finalizers.length > 0 &&
      `The finalizer ${listed(finalizers)} keeps the job terminating, and is left alone. ${cleanUps.length > 0 ? `${capitaliseArticle(job.operator.profile.operator)} then ${listed(cleanUps)}` : 'Its controller may clean up what the job owns'}, and the job cannot be restored until it has gone.`,
    isFinished(job) && job.state === 'Succeeded' && 'The job has succeeded. Restoring it may run it again.',
    lostOnRestore && `Restoring the job will replace these pods, and so needs --force: ${lostOnRestore}.`,
    forgotten > 0 &&
      !(await mayPatchStatus(workspace, subject)) &&
      `If you restore it, ${count(forgotten, 'completion')} will run again, as you may not patch ${subject.endpoint.plural}/status.`,
    ...queue.warnings,
    ...claimWarnings(stopping.claims),
    ...stopping.warnings,
    ...(queue.cascades ? [] : unlistedKindsWarning(job, listing, 'will survive, but cannot be linked to it again')),
    ...templateKindWarning(job),
    ...reversalWarnings(job.raw, 'create it again'),
  ];
  return {
    ...basis,
    action: 'quarantine',
    outcome: 'quarantined',
    steps: steps.filter((step) => !!step),
    forecast: { pods: stopping.pods, quota: queue.quota, claims: stopping.claims },
    effects: [
      ...unblockEffect(job),
      podSentence(stopping.pods, POD_FATES[fate] ?? ''),
      ...stopping.effects,
      ...queue.quota.map(quotaSentence),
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

function requireKeptPods(workspace: Workspace, job: Job): void {
  const { operator, editing } = job.operator.profile;
  if (!editing.finalizerStopsPods || (job.podsKnown && !allPodsOf(job).some(isRunningPod))) return;
  throw new RejectedError(
    `cannot quarantine ${describeRef(job.ref)} and keep its pods: ${operator} deletes them with the job`,
    [
      'Nothing was changed. To quarantine the job and stop its pods:',
      suggestCommand(workspace, 'quarantine', ...jobArguments(job.ref), '--stop-pods'),
    ],
  );
}

/** A terminating job stays in the operator's list. The archive has the real values, so any that decode will do. */
function makeDecodableSteps({ job, endpoint }: Subject): Step[] {
  const harmless = fatalDecodeErrors(job).reduceRight(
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

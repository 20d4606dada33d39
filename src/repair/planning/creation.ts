// Creating a saved job again, beside whatever it left.
import { RejectedError } from '../../base/errors.ts';
import { withValue, type Change } from '../../base/json/changes.ts';
import { fromPointer } from '../../base/json/path.ts';
import { at, isObject, numberAt, type JsonObject } from '../../base/json/value.ts';
import { count } from '../../base/text/phrases.ts';
import { isAllowed } from '../../cluster/access.ts';
import { isMarkedInvalid } from '../../inventory/decoding.ts';
import { isFinished, type Job } from '../../inventory/job.ts';
import { JOB_QUEUE } from '../../kinds/queue-registry.ts';
import { describeRef, kindOf, nameOf } from '../../kube/metadata.ts';
import { phaseOf } from '../../kube/pods.ts';
import type { Child, Step } from '../../store/stored-plan.ts';
import { fieldEffects, scaledDown } from '../effects/edit-effects.ts';
import { ANSWERS, type Answer } from '../effects/forecast-edit.ts';
import { claimWarnings, podSentence, podsHolding, quotaSentence } from '../effects/forecast-text.ts';
import {
  claimForecast,
  deletedWith,
  isRunningPod,
  podForecast,
  quotaForecast,
  quotaUntouched,
  withDescendants,
} from '../effects/forecast.ts';
import { reservationsOf, type Holdings } from '../live/holdings.ts';
import type { Plan } from '../plan.ts';
import type { Subject, Workspace } from '../workspace.ts';
import { undeletableWarning, UNREADABLE_WORKLOAD_WARNING, workloadAmong } from './queueing.ts';
import { planReadmission, type Readmission } from './readmission.ts';
import { freshMetadata } from './fresh-metadata.ts';
import { allowedAmong, uidsOf } from './release.ts';
import { inWrittenVersion } from './written-version.ts';

export interface Remains {
  children: readonly Child[];
  holdings: Holdings;
  podsKnown: boolean;
  /** Set if Kueue manages the job: the changes that take its admission out of it. */
  admission: readonly Change[] | undefined;
  /** The job is still in the cluster, and will be deleted first. */
  recreates: boolean;
}

export type Creation = Pick<Plan, 'steps' | 'forecast' | 'effects' | 'warnings'>;

const needsForce = (message: string, offer: string): RejectedError =>
  new RejectedError(message, ['Nothing was changed. Add --force if that is what you want.'], { flag: 'force', offer });

export async function planCreation(
  workspace: Workspace,
  subject: Subject,
  desired: JsonObject,
  { children, holdings, podsKnown, admission, recreates }: Remains,
  force: boolean,
): Promise<Creation> {
  const { job, endpoint } = subject;
  const { editing } = job.operator.profile;
  const name = describeRef(job.ref);
  const runsAgain = isFinished(job) && !isMarkedInvalid(job) && endpoint.hasStatusSubresource;
  if (runsAgain && !force) {
    const ended = job.state === 'Failed' ? 'failed' : 'succeeded';
    throw needsForce(`${name} has ${ended}, and would run again from the start`, 'Proceed, and run the job again');
  }

  const { graph, areClaimsListed } = holdings;
  const owned = withDescendants(graph, graph.getAll(children));
  const pods = owned.filter((object) => kindOf(object) === 'Pod');
  const reservations = reservationsOf(holdings, children);
  // A second one would wait for ever for the quota that the first still holds.
  const superseded = reservations.filter(
    ({ system, raw }) => system.memberAnnotation && nameOf(raw).includes(job.ref.uid ?? '/'),
  );
  const released = await allowedAmong(workspace, superseded, 'delete', job.ref.namespace);
  const fresh = await freshMetadata(workspace.cluster, job.ref.namespace, desired);
  // Such an operator would take the old status to mean that its pods have been lost, and fail the job.
  const startsAnew = runsAgain || (editing.finalizerStopsPods && !isFinished(job) && pods.length === 0);
  const status = isObject(desired.status) && !startsAnew && !isMarkedInvalid(job) ? desired.status : undefined;
  const copy = withValue(
    { ...desired, metadata: fresh.metadata },
    ['status'],
    endpoint.hasStatusSubresource ? undefined : status,
  );
  const ready = editing.forRecreation?.(copy, runsAgain) ?? copy;
  const queued =
    admission &&
    (await planReadmission(workspace, subject, ready, { workload: workloadAmong(reservations), admission, recreates }));

  const answer = podAnswer(subject, desired, pods, queued);
  const podsAfter = podForecast(podsKnown ? pods : undefined, answer.pods, answer.only?.count);
  const mayHavePods = podsAfter.uids?.length !== 0 && children.length > 0;
  if (queued?.podLossReason && mayHavePods && !force) {
    const which = podsAfter.uids ? podsHolding(podsAfter.uids.length, podsAfter.gpus) : 'running pods';
    throw needsForce(`${name} would lose its ${which}: ${queued.podLossReason}`, 'Proceed, and lose the running pods');
  }
  const mayRestore = !!status && !!editing.progress && (await mayPatchStatus(workspace, subject));
  const forgotten = status && !mayRestore ? completionsWithoutPod(job, pods) : 0;
  const forgetting = `${count(forgotten, 'completion')} would run again, as only the job's status records them and you may not patch ${endpoint.plural}/status`;
  if (forgotten > 0 && !force) throw needsForce(`${name}: ${forgetting}`, 'Proceed, and repeat the completions');

  const restoresStatus = !!status && endpoint.hasStatusSubresource && (editing.progress ? mayRestore : !queued);
  const hasProgress = restoresStatus && (editing.progress?.completions(desired) ?? 0) > 0;
  const podLimit = hasProgress && !queued ? editing.progress?.podLimit : undefined;
  const keepsQueuedPods = !!queued && !queued.podLossReason && mayHavePods;
  const relink = children.length > 0 && ({ do: 'relink-children' } as const);
  const steps: (Step | false | undefined)[] = [
    keepsQueuedPods && { do: 'pin-pods' },
    { do: 'create', object: await inWrittenVersion(workspace, subject, queued?.object ?? ready), podLimit },
    restoresStatus && { do: 'restore-status', status },
    !keepsQueuedPods && relink,
    released.length > 0 && { do: 'release-quota', uids: uidsOf(released) },
    !!queued?.podLossReason &&
      queued.isHeld &&
      children.some(({ uid }) => isRunningPod(graph.get(uid) ?? {})) && { do: 'stop-old-pods' },
    ...(queued?.steps ?? []),
    podLimit && { do: 'start', path: podLimit, value: at(desired, ...podLimit) },
    keepsQueuedPods && { do: 'await-admission' },
    keepsQueuedPods && relink,
    { do: 'finish-create' },
  ];

  const going = podsAfter.lost > 0 ? (answer.only?.among ?? pods.filter(isRunningPod)) : [];
  const forecast = {
    pods: podsAfter,
    quota: quotaForecast(reservations, (reservation) => {
      if (reservation.system === JOB_QUEUE.system && queued)
        return answer.quota === 'released' ? 'unknown' : queued.quota;
      if (released.includes(reservation)) return 'requeued';
      return answer.pods === 'kept' ? quotaUntouched(reservation) : 'unknown';
    }),
    claims: claimForecast(owned, deletedWith(graph, going), areClaimsListed),
  };
  const hasDeadline = editing.progress && status && numberAt(desired, 'spec', 'activeDeadlineSeconds') !== undefined;
  const effects = [
    answer.also,
    (recreates || mayHavePods) && podSentence(podsAfter, answer.says),
    hasProgress && `The job's ${count(editing.progress?.completions(desired) ?? 0, 'completion')} will stay done.`,
    ...forecast.quota.map(quotaSentence),
    queued && forecast.quota.length === 0 && 'The job goes into its queue, and may have to wait.',
    keepsQueuedPods &&
      queued.quota === 'requeued' &&
      `If ${JOB_QUEUE.name} does not admit it at once, this command stops, and the pods keep running without quota.`,
  ];
  const warnings = [
    runsAgain && 'The job had finished, and will run again.',
    forgotten > 0 && `${forgetting}.`,
    hasDeadline &&
      `The job's activeDeadlineSeconds counts from now on, as the server lets nobody set a ${job.ref.kind} back to its old startTime.`,
    queued && holdings.unreadable.includes(JOB_QUEUE.system) && UNREADABLE_WORKLOAD_WARNING,
    ...(queued?.warnings ?? []),
    ...superseded.filter((one) => !released.includes(one)).map((one) => undeletableWarning(workspace, one)),
    ...claimWarnings(forecast.claims, !!answer.only && answer.only.count < answer.only.among.length),
    ...fresh.warnings,
  ];
  return {
    steps: steps.filter((step) => !!step),
    forecast,
    effects: effects.filter((effect) => typeof effect === 'string'),
    warnings: warnings.filter((warning) => typeof warning === 'string'),
  };
}

/** The controller sees a new job, so only what takes pods from any job counts, and not what an edit would restart. */
function podAnswer(
  { job, context }: Subject,
  desired: JsonObject,
  pods: readonly JsonObject[],
  queued?: Readmission,
): Answer {
  const { editing, operator } = job.operator.profile;
  if (queued?.podLossReason) {
    const isCertain = queued.isHeld && job.operator.profile.pods.workloads.length === 0;
    return isCertain
      ? { pods: 'replaced', says: `will be replaced: ${queued.podLossReason}` }
      : { pods: 'unknown', says: `will probably be replaced: ${queued.podLossReason}` };
  }
  // A deadline may have passed meanwhile. A Job's starts anew, and so does that of any job that Kueue resumes.
  const persistentFields = Object.keys(editing.fields).filter(
    (pointer) =>
      !queued && (pointer.endsWith('/suspend') || (pointer.endsWith('DeadlineSeconds') && !editing.progress)),
  );
  const paths = persistentFields.map((pointer) => fromPointer(pointer, desired));
  const judged = editing.progress || queued ? withValue(desired, ['status', 'startTime'], undefined) : desired;
  const effects = fieldEffects(job, judged, { now: context.inventory.source.now, pods, paths }).filter(
    ({ cause }) =>
      (ANSWERS[cause].pods === 'deleted' || cause === 'near-deadline') &&
      !isFinished(job) &&
      !(queued && cause === 'suspend'),
  );
  if (effects[0]) return { ...ANSWERS[effects[0].cause], ...(effects[0].only && { only: scaledDown(effects) }) };
  if (editing.keepsRelinkedPods) return { pods: 'kept', says: 'will keep running, with the old values' };
  const controller = job.kind.isGeneric ? 'its controller' : operator;
  return {
    pods: 'unknown',
    says: `will be handed to the new job. Whether ${controller} keeps or replaces them is unknown`,
  };
}

/** Only the status records these. The controller counts again the ones whose pods are still there. */
export function completionsWithoutPod({ raw, operator }: Job, pods: readonly JsonObject[]): number {
  const completions = operator.profile.editing.progress?.completions(raw) ?? 0;
  return Math.max(completions - pods.filter((pod) => phaseOf(pod) === 'Succeeded').length, 0);
}

/** Kubernetes' own `edit` and `admin` roles may not. */
export const mayPatchStatus = (
  { cluster }: Workspace,
  { job, endpoint: { group, plural } }: Subject,
): Promise<boolean> =>
  isAllowed(cluster.client, { verb: 'patch', group, plural, subresource: 'status', namespace: job.ref.namespace });

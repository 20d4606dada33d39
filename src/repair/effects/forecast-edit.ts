// What an edit in place does, once the job's controller and its queue have answered.
import { samePath, toDotted } from '../../base/json/path.ts';
import { at, type JsonObject } from '../../base/json/value.ts';
import { listed } from '../../base/text/phrases.ts';
import { isMarkedInvalid } from '../../inventory/decoding.ts';
import { allPodsOf, isFinished, outermostOf, type Job } from '../../inventory/job.ts';
import type { EditCause } from '../../kinds/editing.ts';
import { JOB_QUEUE, reservationOf } from '../../kinds/queue-registry.ts';
import { describeRef, isTerminating, labelOf, ownersOf, refOf } from '../../kube/metadata.ts';
import type { Forecast, PodFate, QuotaFate } from '../../store/stored-forecast.ts';
import { readHoldings, reservationsOf, type Holdings } from '../live/holdings.ts';
import { wouldDecode } from '../planning/basis.ts';
import { hasJobQueue, needsAdmission } from '../planning/queueing.ts';
import { readAround, type Subject, type Workspace } from '../workspace.ts';
import { fieldEffects, scaledDown, type FieldEffect } from './edit-effects.ts';
import { claimWarnings, podSentence, quotaSentence } from './forecast-text.ts';
import {
  claimForecast,
  deletedWith,
  podForecast,
  quotaForecast,
  quotaUntouched,
  withDescendants,
  type WordedForecast,
} from './forecast.ts';
import { forecastOnMaker } from './maker-effects.ts';
import { startSentence } from './start.ts';

export interface Answer {
  pods: PodFate;
  /** Completes "The job's 3 pods …". */
  says: string;
  /** For quota that Kueue holds for the job. Unset, it stays as it is. */
  quota?: QuotaFate;
  /** True whether or not the job has pods. */
  also?: string;
  only?: FieldEffect['only'];
  deletesJob?: boolean;
  isReverted?: boolean;
  disruption?: string;
}

const fails = (limit: string): Answer => ({
  pods: 'deleted',
  says: 'will be deleted',
  quota: 'released',
  also: `The job is already past that ${limit}, and will fail. An undo does not start a failed job again.`,
});

export const ANSWERS: Record<EditCause, Answer> = {
  'not-in-pods': { pods: 'kept', says: 'will keep running' },
  'new-pods': { pods: 'kept', says: 'will keep running; the change reaches only pods that are created later' },
  ignored: { pods: 'kept', says: 'will keep running' },
  restart: { pods: 'replaced', says: 'will be replaced: an edit restarts this kind of job' },
  // How far a rollout gets while it is watched depends on the new pods.
  rollout: {
    pods: 'unknown',
    says: 'will be replaced by a rollout, which goes on as the new pods become ready',
    quota: 'unknown',
    disruption: 'it would replace running pods',
  },
  suspend: { pods: 'deleted', says: 'will be deleted, as a suspended job has none' },
  'scale-down': { pods: 'deleted', says: 'will be deleted, as the job then wants fewer' },
  deadline: fails('deadline'),
  'near-deadline': {
    pods: 'unknown',
    says: 'will be deleted as soon as the controller notices',
    quota: 'unknown',
    also: 'The job reaches that deadline within seconds, and will fail. An undo does not start a failed job again.',
    disruption: 'it would fail the job',
  },
  'backoff-limit': fails('backoff limit'),
  'clean-pod-policy': { pods: 'deleted', says: 'will be deleted, as the job has finished' },
  'time-to-live': {
    pods: 'deleted',
    says: 'will be deleted',
    also: 'The job finished longer ago than that, so it will be deleted, with its pods and their logs.',
    deletesJob: true,
    disruption: 'it would get the job deleted',
  },
  unknown: { pods: 'unknown', says: 'may be kept, replaced or deleted', quota: 'unknown' },
};

function controllerAnswer(job: Job, desired: JsonObject, effects: readonly FieldEffect[]): Answer {
  const decodes = wouldDecode(job, desired);
  const cause = effects[0]?.cause ?? 'not-in-pods';
  const answer = ANSWERS[cause];
  if (!decodes) return { pods: 'kept', says: 'will keep running' };
  if (isMarkedInvalid(job)) {
    const also = 'The job was marked Failed for its spec, and will run again.';
    const pods = answer.pods === 'kept' ? { says: 'will be kept' } : {};
    return { ...answer, ...pods, also, disruption: 'it would restart a failed job' };
  }
  if (isFinished(job) && (cause === 'restart' || job.kind.isGeneric)) {
    const also = 'The job has finished, and an edit may make it run again.';
    return { ...ANSWERS.unknown, also, disruption: 'it could run a finished job again' };
  }
  // The operator never saw the broken value, so the fix may only bring the job back to what its pods have.
  if (cause === 'restart' && !wouldDecode(job, job.raw)) {
    const says = 'will be replaced unless they already have this value: an edit restarts this kind of job';
    return { ...ANSWERS.unknown, says, disruption: 'it would restart the job' };
  }
  if (answer.pods === 'deleted' || answer.pods === 'replaced')
    return { ...answer, ...(cause === 'scale-down' && { only: scaledDown(effects) }) };
  if (!wouldDecode(job, job.raw) && (isFinished(job) || job.state === 'Suspended' || isTerminating(job.raw))) {
    const says = `may be deleted once the operator sees that the job is ${isTerminating(job.raw) ? 'being deleted' : job.state}`;
    return { ...ANSWERS.unknown, says, disruption: 'the operator may then delete its pods' };
  }
  if (cause === 'unknown') {
    const fields = effects.filter((effect) => effect.cause === cause).map(({ path }) => toDotted(path));
    const controller = job.kind.isGeneric ? 'its controller' : job.operator.profile.operator;
    const also = `The effect is unknown: kubectl mljob does not know what ${controller} does when ${listed(fields, 3, 'or')} changes.`;
    return { ...answer, also, disruption: job.kind.isGeneric ? 'it could restart the job' : undefined };
  }
  if (isFinished(job))
    return {
      ...answer,
      also: 'The job has finished, and an edit does not run it again. `kubectl mljob resubmit` runs a copy.',
    };
  if (cause !== 'ignored' || job.children.length === 0) return answer;
  const also =
    'The operator has already acted on the old values, and will not pass the change on. `kubectl mljob resubmit` runs a copy with the change.';
  return { ...answer, also };
}

/** Kueue owns `suspend`, and replaces a Workload that no longer matches its job. */
function underQueue(job: Job, desired: JsonObject, own: Answer, holdings: Holdings): Answer {
  const top = outermostOf(job);
  if (own.quota === 'released' || isFinished(job) || !wouldDecode(job, desired) || !needsAdmission(top, holdings))
    return own;
  const workload = reservationsOf(holdings, [top.ref]).find(({ system }) => system === JOB_QUEUE.system);
  const isAdmitted = workload ? workload.state === 'held' : job.state !== 'Suspended';
  const { editing, pods } = job.operator.profile;
  const [was, is] = [job.raw, desired].map((version) => !!editing.suspend && at(version, ...editing.suspend) === true);
  const isOutdated = JOB_QUEUE.isOutdatedBy(job, { raw: desired, roles: pods.roles(desired) }, workload?.raw);
  if (job !== top || JOB_QUEUE.isElastic(job.raw)) {
    const also = `The effect is unknown: ${JOB_QUEUE.name} manages this job as an elastic one, or as a part of another.`;
    return isOutdated || was !== is ? { ...ANSWERS.unknown, also } : own;
  }
  if (isOutdated && labelOf(job.raw, JOB_QUEUE.prebuiltLabel)) {
    const also = `The job will no longer match the ${JOB_QUEUE.kind} that its label ${JOB_QUEUE.prebuiltLabel} names, so ${JOB_QUEUE.name} stops the job permanently. --recreate queues it again.`;
    const quota = isAdmitted ? 'released' : 'withdrawn';
    return {
      pods: 'deleted',
      says: 'will be deleted',
      quota,
      also,
      disruption: `${JOB_QUEUE.name} would stop the job`,
    };
  }
  if (isOutdated && isAdmitted) {
    const says = `will be replaced: ${JOB_QUEUE.name} stops a job whose containers or pod counts differ from those that it admitted`;
    return {
      pods: 'replaced',
      says,
      quota: 'requeued',
      disruption: `${JOB_QUEUE.name} would stop the job and queue it again`,
    };
  }
  if (isAdmitted && is && !was) {
    const also = `${JOB_QUEUE.name} resumes the job at once. To pause it, use \`kubectl mljob suspend\`.`;
    return { pods: 'replaced', says: 'will be deleted, and then created again', also, isReverted: true };
  }
  if (isAdmitted || is || !was) return own;
  return {
    ...own,
    also: `${JOB_QUEUE.name} has not admitted the job, and suspends it again at once.`,
    isReverted: true,
  };
}

export const DEACTIVATION: Answer = {
  pods: 'deleted',
  says: `will be deleted, as ${JOB_QUEUE.name} suspends the job of an inactive ${JOB_QUEUE.kind}`,
  quota: 'released',
};

/** An edit of a Workload is answered on the job that owns it. */
function workloadAnswer(before: JsonObject, desired: JsonObject, effects: readonly FieldEffect[]): Answer | undefined {
  if (effects.some(({ path, cause }) => cause !== 'not-in-pods' && toDotted(path) !== toDotted(JOB_QUEUE.activeField)))
    return undefined;
  const isStopped = at(desired, ...JOB_QUEUE.activeField) === false && at(before, ...JOB_QUEUE.activeField) !== false;
  return isStopped ? DEACTIVATION : ANSWERS['not-in-pods'];
}

async function ownerOfWorkload(
  workspace: Workspace,
  { raw, ref }: Job,
): Promise<Pick<Subject, 'job' | 'context'> | undefined> {
  const owner =
    reservationOf(raw)?.system === JOB_QUEUE.system ? ownersOf(raw).find(({ controller }) => controller) : undefined;
  const context = owner && (await readAround(workspace, { ...owner, namespace: ref.namespace }).catch(() => undefined));
  const job = context?.inventory.selected.find((one) => one.ref.uid === owner?.uid);
  return context && job && { job, context };
}

/** Kueue follows these two labels for as long as it has not admitted the job. */
function onlyRequeues(job: Job, desired: JsonObject, effects: readonly FieldEffect[], holdings: Holdings): boolean {
  const labels = [JOB_QUEUE.queueLabel, JOB_QUEUE.priorityLabel].map((key) => ['metadata', 'labels', key]);
  return (
    job.state === 'Suspended' &&
    !job.parent &&
    wouldDecode(job, desired) &&
    [job.raw, desired].every((version) => labelOf(version, JOB_QUEUE.queueLabel)) &&
    effects.length > 0 &&
    effects.every(({ path }) => labels.some((label) => samePath(label, path))) &&
    reservationsOf(holdings, [job.ref]).every(({ state }) => state === 'waiting')
  );
}

export async function forecastEdit(
  workspace: Workspace,
  subject: Subject,
  desired: JsonObject,
): Promise<WordedForecast> {
  if (subject.job.kind.makes) return forecastOnMaker(subject.job, desired);
  const owner = await ownerOfWorkload(workspace, subject.job);
  const { job, context } = owner ?? subject;
  const holdings = await readHoldings(workspace.cluster, job.ref.namespace, context.inventory.graph);
  const effects = fieldEffects(subject.job, desired, { now: context.inventory.source.now });
  if (!owner && onlyRequeues(job, desired, effects, holdings) && (await hasJobQueue(workspace.cluster))) {
    const { forecast } = forecastOf(job, ANSWERS['not-in-pods'], holdings);
    const sentence = startSentence(job, 'queued', 'the job', labelOf(desired, JOB_QUEUE.queueLabel));
    return { forecast: { ...forecast, start: 'queued' }, effects: [sentence], warnings: [] };
  }
  const own = controllerAnswer(subject.job, desired, effects);
  const answer = owner
    ? (workloadAnswer(subject.job.raw, desired, effects) ?? own)
    : underQueue(job, desired, own, holdings);
  const worded = forecastOf(job, answer, holdings);
  if (!owner) return worded;
  return {
    ...worded,
    forecast: { ...worded.forecast, job: refOf(job.raw) },
    effects: [`This is the ${JOB_QUEUE.kind} of ${describeRef(job.ref)}.`, ...worded.effects],
  };
}

/** What the answer of the job's controllers means for its pods, quota and claims. */
export function forecastOf(job: Job, answer: Answer, holdings: Holdings): WordedForecast {
  const pods = podForecast(job.podsKnown ? allPodsOf(job) : undefined, answer.pods, answer.only?.count);
  const going = answer.deletesJob ? [job.raw] : pods.lost > 0 ? (answer.only?.among ?? allPodsOf(job)) : [];
  const { graph, areClaimsListed } = holdings;
  const forecast: Forecast = {
    pods,
    quota: quotaForecast(reservationsOf(holdings, [outermostOf(job).ref]), (reservation) => {
      const isHeld = reservation.state === 'held';
      if (reservation.system !== JOB_QUEUE.system)
        return answer.pods === 'kept' ? quotaUntouched(reservation) : 'unknown';
      return answer.quota === 'released' && !isHeld ? 'withdrawn' : (answer.quota ?? quotaUntouched(reservation));
    }),
    claims: claimForecast(withDescendants(graph, [job.raw]), deletedWith(graph, going), areClaimsListed),
    deletesJob: answer.deletesJob,
    isReverted: answer.isReverted,
  };
  const mayHavePods = pods.uids?.length !== 0;
  const stopsPods = answer.pods === 'replaced' ? 'it would restart the job' : 'it would delete running pods';
  const concernsJob = isFinished(job) || isMarkedInvalid(job);
  return {
    forecast,
    effects: [
      ...(answer.also ? [answer.also] : []),
      podSentence(pods, answer.says),
      ...forecast.quota.map(quotaSentence),
    ],
    warnings: claimWarnings(forecast.claims, !!answer.only && answer.only.count < answer.only.among.length),
    disruption:
      (mayHavePods || (concernsJob && answer.also) || answer.quota === 'requeued' ? answer.disruption : undefined) ??
      (mayHavePods && (answer.pods === 'replaced' || answer.pods === 'deleted') ? stopsPods : undefined),
  };
}

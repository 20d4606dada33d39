// `suspend` and `resume`. Kueue owns the `suspend` field of the jobs that it manages, so for those the Workload is changed.
import { RejectedError } from '../../base/errors.ts';
import { applyEdit, changesBetween, withValue, type Edit } from '../../base/json/changes.ts';
import { at, type Json } from '../../base/json/value.ts';
import { capitalise } from '../../base/text/phrases.ts';
import { shellCommand, suggestCommand } from '../../base/text/shell.ts';
import { fatalDecodeErrors } from '../../inventory/decoding.ts';
import { allPodsOf, isFinished, type Job } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { suspensionOf } from '../../kinds/editing.ts';
import { JOB_QUEUE } from '../../kinds/queue-registry.ts';
import type { Reservation } from '../../kinds/queue.ts';
import { describeRef, isTerminating, labelOf, nameOf, refOf, type ObjectRef } from '../../kube/metadata.ts';
import type { ClusterEntry } from '../../store/history.ts';
import type { Start } from '../../store/stored-forecast.ts';
import type { Action } from '../action.ts';
import { ANSWERS, DEACTIVATION, forecastEdit, forecastOf } from '../effects/forecast-edit.ts';
import { isRunningPod, type WordedForecast } from '../effects/forecast.ts';
import { startSentence, unqueuedStartOf } from '../effects/start.ts';
import { reversalWarnings } from '../effects/warnings.ts';
import { readHoldings, reservationsOf, type Holdings } from '../live/holdings.ts';
import { readObject } from '../live/plain-object.ts';
import { readSettledSubject } from '../live/settled.ts';
import type { Plan, Reversal } from '../plan.ts';
import { basisOf, plainBasisOf } from '../planning/basis.ts';
import { hasJobQueue, mayChange, needsAdmission, workloadAmong } from '../planning/queueing.ts';
import { newProblems, requireWholeJob } from '../planning/whole-job.ts';
import { knowingKindOf, type Subject, type Workspace } from '../workspace.ts';

type Verb = 'suspend' | 'resume';

const actionFor = (verb: Verb, key: string, help: string): Action<ObjectRef, unknown> => ({
  name: verb,
  plan: (workspace, ref) => planSwitch(workspace, ref, verb),
  shortcut: { key, help, isRare: true, forJob: (workspace, ref) => planSwitch(workspace, ref, verb) },
  title: ({ forecast, object }) => `${capitalise(verb)} ${describeRef(forecast?.job ?? object)}`,
  undo: (workspace, entry) => planOpposite(workspace, entry, verb === 'suspend' ? 'resume' : 'suspend'),
});

export const suspendAction = actionFor('suspend', 'p', 'Suspend: stop the pods, and keep the job');
export const resumeAction = actionFor('resume', 'r', 'Resume a suspended job');

const rejection = (message: string, advice: string, command: string): RejectedError =>
  new RejectedError(message, [`Nothing was changed. ${advice}`, command]);

const commandFor = (workspace: Workspace, { ref }: Job, verb: string, ...flags: string[]): string =>
  suggestCommand(workspace, verb, ...jobArguments(ref), ...flags);

async function planSwitch(workspace: Workspace, ref: ObjectRef, verb: Verb): Promise<Plan> {
  const subject = await readSettledSubject(workspace, ref);
  const { job, context } = subject;
  requireSwitchable(workspace, job, verb);
  const holdings = await readHoldings(workspace.cluster, ref.namespace, context.inventory.graph);
  // A queue may admit such a job group by group, and then no one Workload stands for it.
  const own =
    needsAdmission(job, holdings) && !job.operator.profile.editing.suspendCommand
      ? await planOnWorkload(workspace, subject, holdings, verb)
      : await planOnJob(workspace, subject, holdings, verb);
  const losesWork = verb === 'suspend' && own.forecast?.pods.fate === 'deleted' && own.forecast.pods.uids?.length !== 0;
  const warning = 'The pods start again from the beginning on a resume. Work since their last checkpoint is lost.';
  return {
    ...own,
    action: verb,
    command: [verb, ...jobArguments(ref)],
    warnings: [...(losesWork ? [warning] : []), ...own.warnings],
  };
}

async function planOpposite(workspace: Workspace, { plan }: ClusterEntry, verb: Verb): Promise<Reversal> {
  const ref = plan.forecast?.job ?? plan.object;
  const { upToDate, ...opposite } = await planSwitch(
    knowingKindOf(await readObject(workspace.cluster, ref), workspace),
    ref,
    verb,
  );
  // An undo with no steps is still recorded, or the next undo would stop at the same change.
  return upToDate ? { ...opposite, effects: [upToDate] } : opposite;
}

function requireSwitchable(workspace: Workspace, job: Job, verb: Verb): void {
  const name = describeRef(job.ref);
  if (isTerminating(job.raw))
    throw new RejectedError(`cannot ${verb} ${name}: it is being deleted`, ['Nothing was changed.']);
  requireWholeJob(workspace, job, verb);
  if (fatalDecodeErrors(job).length > 0) {
    const message = `cannot ${verb} ${name}: ${job.operator.profile.operator} cannot decode the job, and would not act on the change`;
    throw rejection(message, 'Fix the job first:', commandFor(workspace, job, 'fix'));
  }
  if (isFinished(job)) {
    const message = `cannot ${verb} ${name}: it has ${job.state === 'Failed' ? 'failed' : 'succeeded'}`;
    throw rejection(message, 'To run a copy of it:', commandFor(workspace, job, 'resubmit'));
  }
}

function unchanged(subject: Subject, state: string): Reversal {
  const upToDate = `${describeRef(subject.job.ref)} ${state}.`;
  return { ...basisOf(subject), outcome: 'edited', steps: [], effects: [], warnings: [], upToDate };
}

function forecastResume(job: Job, holdings: Holdings, start: Start): WordedForecast {
  // Pods that are still there may be on their way out, or never have been stopped.
  const hasPods = allPodsOf(job).some(isRunningPod);
  const answer = hasPods ? { ...ANSWERS.unknown, says: 'may be kept or replaced' } : ANSWERS['not-in-pods'];
  const { forecast, effects } = forecastOf(job, { ...answer, quota: 'unknown' }, holdings);
  const sentence = startSentence(job, start, 'the job', labelOf(job.raw, JOB_QUEUE.queueLabel));
  return { forecast: { ...forecast, start }, effects: [sentence, ...(hasPods ? effects : [])], warnings: [] };
}

async function planOnWorkload(
  workspace: Workspace,
  subject: Subject,
  holdings: Holdings,
  verb: Verb,
): Promise<Reversal> {
  const { job } = subject;
  const { system, activeField, name: queueSystem, kind } = JOB_QUEUE;
  const workload = workloadAmong(reservationsOf(holdings, [job.ref]));
  const isActive = at(workload?.raw, ...activeField) !== false;
  if (workload && JOB_QUEUE.isFinished(workload.raw)) {
    const message = `cannot ${verb} ${describeRef(job.ref)}: ${queueSystem} has marked its ${kind} as finished`;
    throw rejection(message, 'To queue a copy of the job:', commandFor(workspace, job, 'resubmit'));
  }
  if (workload && isActive === (verb === 'resume')) return unchanged(subject, stateOf(workload, isActive));
  if (!workload || !(await mayChange(workspace.cluster, 'patch', system, job.ref.namespace)))
    throw forbiddenWorkload(workspace, job, verb, workload ? 'patch' : 'list');

  const stored = await readObject(workspace.cluster, refOf(workload.raw));
  const changes = changesBetween(stored.raw, withValue(stored.raw, activeField, !isActive));
  const worded = isActive ? forecastOf(job, DEACTIVATION, holdings) : forecastResume(job, holdings, 'queued');
  return {
    ...plainBasisOf(stored),
    ...worded,
    plain: undefined,
    outcome: 'edited',
    changes,
    steps: [{ do: 'patch', label: `${isActive ? 'Deactivate' : 'Activate'} ${kind} ${nameOf(stored.raw)}`, changes }],
    forecast: { ...worded.forecast, job: job.ref },
    warnings: [
      ...(workload.state === 'held' && isActive ? ['On a resume the job is queued again, and may have to wait.'] : []),
      ...worded.warnings,
    ],
  };
}

function stateOf({ state, queue }: Reservation, isActive: boolean): string {
  if (!isActive) return 'is already suspended';
  return state === 'held'
    ? 'is not suspended'
    : `needs no resume: it waits in ${queue}, and starts once it is admitted`;
}

function forbiddenWorkload(workspace: Workspace, job: Job, verb: Verb, right: string): RejectedError {
  const { name, kind } = JOB_QUEUE;
  const message = `cannot ${verb} ${describeRef(job.ref)}: ${name} would reverse a change to the job, and you may not ${right} its ${kind}`;
  return new RejectedError(message, [
    `Nothing was changed. Ask for the right to ${right} ${kind}s in this namespace, or have an admin run this command.`,
    ...(verb === 'suspend' ? removalAdvice(workspace, job) : []),
  ]);
}

const removalAdvice = (workspace: Workspace, job: Job): string[] => [
  'To stop its pods and archive the job, from which `restore` starts it again:',
  commandFor(workspace, job, 'quarantine', '--stop-pods'),
];

function requireSuspension(workspace: Workspace, job: Job, verb: Verb): Edit<Json> {
  const { editing, operator } = job.operator.profile;
  const suspension = suspensionOf(editing, job.raw);
  if (suspension) return suspension;
  if (job.kind.isTemplate) {
    throw new RejectedError(`cannot ${verb} ${describeRef(job.ref)}: it is a template, and does not run`, [
      `Nothing was changed. Name the jobs that were made from it, or the schedule that makes them.`,
    ]);
  }
  const why = job.kind.isGeneric
    ? 'kubectl mljob knows of no field that suspends it'
    : `${operator} has no field for that`;
  const message = `cannot ${verb} ${describeRef(job.ref)}: ${why}`;
  const own = editing.suspendCommand?.(job.ref, verb);
  if (own) throw rejection(message, 'This command does it:', shellCommand(own));
  if (verb === 'resume') throw rejection(message, 'To see why it does not run:', commandFor(workspace, job, 'doctor'));
  throw new RejectedError(message, ['Nothing was changed.', ...removalAdvice(workspace, job)]);
}

async function planOnJob(workspace: Workspace, subject: Subject, holdings: Holdings, verb: Verb): Promise<Reversal> {
  const { job } = subject;
  const { path, value } = requireSuspension(workspace, job, verb);
  const isSuspended = typeof value === 'boolean' ? at(job.raw, ...path) === value : at(job.raw, ...path) !== undefined;
  if (
    isSuspended &&
    !job.kind.makes &&
    labelOf(job.raw, JOB_QUEUE.queueLabel) &&
    (await hasJobQueue(workspace.cluster))
  ) {
    // Resumed by hand it would run outside its quota, and left as it is it may be admitted at any moment.
    const message = `cannot ${verb} ${describeRef(job.ref)}: it waits for ${JOB_QUEUE.name}, which has made no ${JOB_QUEUE.kind} for it`;
    throw rejection(
      message,
      'If the job is new, try again in a moment. Otherwise see why:',
      commandFor(workspace, job, 'doctor'),
    );
  }
  if (isSuspended === (verb === 'suspend'))
    return unchanged(subject, isSuspended ? 'is already suspended' : 'is not suspended');

  const resumed = typeof value === 'boolean' ? false : undefined;
  const desired = applyEdit(job.raw, { path, value: isSuspended ? resumed : value });
  const [problem] = newProblems(job, desired);
  if (problem) {
    const message = `cannot ${verb} ${describeRef(job.ref)}: ${problem.summary}`;
    throw new RejectedError(message, ['Nothing was changed.', ...removalAdvice(workspace, job)]);
  }
  const changes = changesBetween(job.raw, desired);
  const worded =
    isSuspended && !job.kind.makes
      ? forecastResume(job, holdings, unqueuedStartOf(job))
      : await forecastEdit(workspace, subject, desired);
  return {
    ...basisOf(subject),
    ...worded,
    outcome: 'edited',
    changes,
    steps: [{ do: 'patch', label: 'Patch the job', changes }],
    warnings: [...worded.warnings, ...reversalWarnings(job.raw, 'reverse the change')],
  };
}

// What a job should have by now, compared with what it has. This is the only proof of health.
import { groupBy } from '../../base/collections.ts';
import { at, type JsonObject, stringAt } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import { isCopy, isFinished, type Job } from '../../inventory/job.ts';
import { minReplicasOf } from '../../inventory/roles.ts';
import type { Role } from '../../kinds/kind.ts';
import { isTerminating, parseTime } from '../../kube/metadata.ts';
import { PODS } from '../../kube/resources.ts';
import { GRACE_MS, isBlank } from '../scheduling/waiting.ts';
import { complaintsAbout } from './complaints.ts';
import { isNodeMissing, lacksStatus, lastChangeOf, latestOf, type PodState, podStateOf } from './pod-condition.ts';
import { punctualityOf } from './schedule.ts';

export interface RoleCount {
  /** Undefined for pods whose role cannot be told. */
  role: Role | undefined;
  due: number;
  /** Pods that work, and those that have done their work for good. */
  present: number;
  /** The job gets by with what is present, as an elastic one does. */
  isEnough: boolean;
  /** The pods that do not work, and that no other has replaced. */
  idle: { pod: JsonObject; state: PodState }[];
}

export type UnknownReason =
  | 'manifest'
  | 'terminating'
  | 'managed-elsewhere'
  | 'pods-unreadable'
  | 'pods-not-captured'
  | 'no-pod-status'
  | 'replicas-unreadable'
  | 'node-not-captured'
  | 'role-not-started'
  | 'suspending'
  | 'child-suspended'
  | 'nothing-running'
  | 'reported-unhealthy'
  | 'schedule-unproven'
  | 'last-run-failed'
  | 'last-run-unproven';

/** `forMs` is infinite where no object has a time. `job` is the nested job, if the verdict is one of those. */
export type JobProgress =
  | { verdict: 'proven' }
  | { verdict: 'unknown'; job: Job; reason: UnknownReason }
  | { verdict: 'short'; job: Job; roles: [RoleCount, ...RoleCount[]]; forMs: number; isLate: boolean }
  /** A workload that should create the job's pods is suspended, and the job is not. */
  | { verdict: 'workload-suspended'; job: Job; workload: JsonObject; forMs: number; isLate: boolean }
  /**
   * The status lags behind the pods. `unfinished`: every pod has succeeded, and the job has not. `no-status`: the operator
   * has written none. `not-started`: the pods are ready, and the status says that the work has not begun.
   */
  | { verdict: 'unfinished' | 'no-status' | 'not-started'; job: Job; forMs: number; isLate: boolean };

const PROVEN: JobProgress = { verdict: 'proven' };

/** Files without a single pod have probably left them out. */
export const arePodsCaptured = ({ source, graph }: Inventory): boolean =>
  source.coverage(PODS) === 'complete' || graph.ofKind(PODS.kind).length > 0;

const progressIn = memoize((inventory: Inventory) => memoize((job: Job) => judge(job, inventory)));
export const progressOf = (job: Job, inventory: Inventory): JobProgress => progressIn(inventory)(job);

export type Late = Extract<JobProgress, { isLate: boolean }>;

/** The jobs that have lacked something of their own for longer than the grace period. */
export const lateJobs = memoize((inventory: Inventory): Late[] =>
  inventory.running.flatMap((job) => {
    const progress = progressOf(job, inventory);
    return 'isLate' in progress && progress.isLate && progress.job === job ? progress : [];
  }),
);

const isSuspendedWorkload = (child: JsonObject, job: Job): boolean =>
  at(child, 'spec', 'suspend') === true && job.operator.profile.pods.workloads.some((kind) => kind === child.kind);

function judge(job: Job, inventory: Inventory): JobProgress {
  const unknown = (reason: UnknownReason): JobProgress => ({ verdict: 'unknown', job, reason });
  if (job.state === 'Scheduled' && job.stored) return judgeSchedule(job, inventory);
  if (job.kind.isTemplate) return PROVEN;
  if (!job.stored) return unknown('manifest');
  if (isTerminating(job.raw)) return unknown('terminating');
  if (isFinished(job)) return PROVEN;
  if (job.operator.profile.status.isManagedElsewhere?.(job.raw)) return unknown('managed-elsewhere');
  if (!job.podsKnown) return unknown('pods-unreadable');
  const pods = job.pods.map(({ raw, role }) => ({ pod: raw, role, state: podStateOf(raw, inventory.graph) }));
  const working = pods.filter(({ state }) => state === 'working');
  const nested = job.nested.filter((other) => !isCopy(other));
  if (job.state === 'Suspended') return working.length > 0 ? unknown('suspending') : PROVEN;
  const timed = (objects: readonly JsonObject[]): { job: Job; forMs: number; isLate: boolean } => {
    const started = parseTime(stringAt(job.raw, 'status', 'startTime'));
    const forMs = inventory.source.now - latestOf([started, ...[job.raw, ...objects].map(lastChangeOf)]);
    return { job, forMs, isLate: forMs >= GRACE_MS };
  };
  const workload = job.children.find((child) => isSuspendedWorkload(child, job));
  // Two controllers may suspend and resume the workload in turn, so its own conditions are always new.
  if (workload) return { verdict: 'workload-suspended', workload, ...timed([]) };
  if (!arePodsCaptured(inventory)) return unknown('pods-not-captured');

  const byRole = groupBy(pods, ({ role }) => role);
  // A job that creates other jobs passes its roles on to them.
  const roles = job.roles.filter((role) => nested.length === 0 || byRole.has(role));
  const counts = [...roles, undefined].map((role) =>
    countRole(job, role, byRole.get(role) ?? [], byRole.has(undefined)),
  );
  const [first, ...others] = counts
    .flatMap((count) => (typeof count !== 'string' && count.present < count.due ? count : []))
    // A role without pods may only be waiting for one whose pods are not ready.
    .sort((one, other) => Number(other.idle.length > 0) - Number(one.idle.length > 0));
  const everything = (): JsonObject[] => [...job.children, ...pods.map(({ pod }) => pod)];
  if (first) {
    const isAllThere = [first, ...others].every(({ due, present, idle }) => present + idle.length >= due);
    if (isAllThere && first.idle.every(({ pod }) => lacksStatus(pod, inventory))) return unknown('no-pod-status');
    // A pod that has been stuck for long is late, however lately its neighbours have changed.
    const stuck = first.idle.filter(({ state }) => state !== 'failed').map(({ pod }) => timed([pod]));
    const longest = stuck.reduce((most, one) => (one.forMs > most.forMs ? one : most), timed(everything()));
    return { verdict: 'short', roles: [first, ...others], ...longest };
  }

  const running = nested.filter((other) => !isFinished(other)).map((other) => progressOf(other, inventory));
  const unproven = running.find(({ verdict }) => verdict === 'short') ?? running.find((one) => one !== PROVEN);
  if (unproven) return unproven;
  if (nested.some(({ state }) => state === 'Suspended')) return unknown('child-suspended');
  const reason = counts.find((count) => typeof count === 'string');
  if (reason) return unknown(reason);
  if (working.some(({ pod }) => isNodeMissing(pod, inventory.graph))) return unknown('node-not-captured');
  // Files may have had the status cut off, but a finished pod that the operator has not noticed is proof.
  const wouldHaveStatus =
    !job.operator.profile.status.statusless &&
    (inventory.source.hasCluster || pods.some(({ state }) => state === 'succeeded'));
  if (wouldHaveStatus && pods.length > 0 && isBlank(job.raw.status))
    return { verdict: 'no-status', ...timed(everything()) };
  if (complaintsAbout(job).length > 0) return unknown('reported-unhealthy');
  if (working.length + running.length > 0 && job.operator.profile.status.awaitsStart?.(job.raw))
    return { verdict: 'not-started', ...timed(everything()) };
  if (working.length + running.length > 0) return PROVEN;
  const isDone = pods.length > 0 && pods.every(({ state, role }) => state === 'succeeded' && !role?.onDemand);
  return isDone ? { verdict: 'unfinished', ...timed(everything()) } : unknown('nothing-running');
}

/** A schedule is well if it has started every run that was due, and the last of them is. */
function judgeSchedule(job: Job, inventory: Inventory): JobProgress {
  const unknown = (reason: UnknownReason): JobProgress => ({ verdict: 'unknown', job, reason });
  if (complaintsAbout(job).length > 0) return unknown('reported-unhealthy');
  if (punctualityOf(job, inventory).verdict !== 'on-time') return unknown('schedule-unproven');
  const [last] = job.runs;
  if (last?.state === 'Failed') return unknown('last-run-failed');
  return last && progressOf(last, inventory) !== PROVEN ? unknown('last-run-unproven') : PROVEN;
}

function countRole(
  job: Job,
  role: Role | undefined,
  pods: readonly { pod: JsonObject; state: PodState }[],
  hasStrayPods: boolean,
): RoleCount | UnknownReason {
  const countOf = (wanted: PodState): number => pods.filter(({ state }) => state === wanted).length;
  const told = role && job.operator.profile.pods.podsDue?.(job.raw, role, job.children);
  const starting = pods.filter(({ state }) => !['working', 'succeeded', 'failed', 'terminating'].includes(state));
  const present = countOf('working') + (told === undefined ? countOf('succeeded') : 0);
  let wanted = told ?? (role?.onDemand ? minReplicasOf(role) : role?.replicas);
  if (!role) wanted = 0;
  if (wanted === undefined) return 'replicas-unreadable';
  if (told === undefined && present + starting.length < wanted) {
    if (role?.staged && pods.length === 0) return 'role-not-started';
    // The missing pods may be among those whose role cannot be told, and a generic kind's replicas are a guess.
    if (hasStrayPods || job.kind.isGeneric) return 'replicas-unreadable';
  }
  const due = Math.max(wanted, present + starting.length);
  const ended = pods.filter(({ state }) => state === 'failed' || state === 'terminating');
  return {
    role,
    due,
    present,
    isEnough: !!role && told === undefined && present > 0 && present >= minReplicasOf(role),
    idle: [...starting, ...(present + starting.length < due ? ended : [])],
  };
}

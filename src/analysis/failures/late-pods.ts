// The pod that has not started, and that the others wait for.
import type { JsonObject } from '../../base/json/value.ts';
import type { EvidenceRequest } from '../../inventory/evidence.ts';
import type { Context } from '../../inventory/inventory.ts';
import type { Job, JobPod } from '../../inventory/job.ts';
import { createdAt, isTerminating } from '../../kube/metadata.ts';
import { phaseOf } from '../../kube/pods.ts';
import { fitOf } from '../scheduling/node-fit.ts';
import { NODE_LIST } from '../scheduling/nodes.ts';
import { parseSchedulerMessage } from '../scheduling/scheduler-message.ts';
import { hasNoNode } from '../scheduling/waits.ts';
import { failuresOfAttempt, type FirstFailure, mayBeEcho } from './first-failure.ts';
import type { Link } from './origin.ts';
import { dependsOn, isLeader } from './peers.ts';
import { failingJobs, type ReplicaFailure } from './replicas.ts';
import { type Delay, delayOf } from './start.ts';

/** A leader that waits for its peers gives up after a time-out, not at once. */
const MIN_WAIT_MS = 60_000;
const DELAY_ORDER: readonly Delay['stage'][] = ['blocked', 'unscheduled', 'pulling', 'creating', 'init'];

/** The pod that has not started, if every failure could come of waiting for it. */
export function latePodBehind(job: Job, first: FirstFailure, context: Context): Link | undefined {
  const { failure } = first;
  const gaveUpAtOnce = isLeader(job, failure.role) && (failure.ranForMs ?? Infinity) < MIN_WAIT_MS;
  return gaveUpAtOnce || !failuresOfAttempt(first).every(mayBeEcho) ? undefined : awaitedPod(job, first, context);
}

/** The pod that has not started, and that the first to fail could not work without. */
export function awaitedPod(job: Job, first: FirstFailure, context: Context): Link | undefined {
  const crashes = failuresOfAttempt(first);
  const { failure } = first;
  const crashed = new Set(crashes.map(({ pod }) => pod));
  const pending = job.pods.filter(
    ({ raw, role }) =>
      phaseOf(raw) === 'Pending' &&
      !crashed.has(raw) &&
      !isTerminating(raw) &&
      // A pod that was created after the failure is its replacement.
      (createdAt(raw) ?? 0) < (failure.time ?? Infinity) &&
      dependsOn(job, failure.role, role) &&
      // An init container may be waiting for the leader that fails.
      !(isLeader(job, failure.role) && delayOf(raw, context).stage === 'init'),
  );
  return latePodAmong(job, pending, crashes, context);
}

export function latePodAmong(job: Job, pods: JobPod[], crashes: ReplicaFailure[], context: Context): Link | undefined {
  if (pods.length === 0) return undefined;
  const waitsInInit = ({ raw }: JobPod): boolean => delayOf(raw, context).stage === 'init';
  // Workers wait for their leader in an init container, however young that leader's pod is.
  const leaders = job.pods.filter(({ raw, role }) => isLeader(job, role) && phaseOf(raw) === 'Pending');
  const rankOf = ({ pod, delay }: { pod: JobPod; delay: Delay }): number =>
    2 * DELAY_ORDER.indexOf(delay.stage) + Number(!isLeader(job, pod.role));
  const [first] = [...new Set([...pods, ...(pods.some(waitsInInit) ? leaders : [])])]
    .map((pod) => ({ pod, delay: delayOf(pod.raw, context) }))
    .sort((one, other) => rankOf(one) - rankOf(other));
  if (!first) return undefined;
  const { pod, delay } = first;
  const waiting = isLeader(job, pod.role) ? pods.filter((other) => other !== pod && waitsInInit(other)) : [];
  return {
    ...{ pod: pod.raw, role: pod.role, container: delay.stage === 'init' ? delay.container : undefined },
    origin: { type: 'late', delay, crashes },
    followers: [...crashes.map((one) => one.pod), ...waiting.map(({ raw }) => raw)],
  };
}

/** Whether a pod that was never scheduled only met nodes that were busy, and would fit on one that is not. */
export function mayFindNode(pod: JsonObject, schedulerMessage: string, { evidence }: Context): boolean {
  const nodes = evidence.value(NODE_LIST);
  const wereBusy = parseSchedulerMessage(schedulerMessage).some(
    ({ reason, prospect }) => reason === 'insufficient' || prospect === 'passes',
  );
  return wereBusy && nodes !== undefined && fitOf(pod.spec, nodes).holds(1);
}

export const nodeListRequests = ({ inventory }: Context): EvidenceRequest[] =>
  [...failingJobs(inventory).keys()].some((job) => job.state === 'Failed' && job.pods.some(hasNoNode))
    ? [{ ...NODE_LIST, optional: true }]
    : [];

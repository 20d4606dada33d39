// Which logs are read to find a job's culprit, and how much of each.
import { groupBy, sum } from '../../base/collections.ts';
import { at, type JsonObject, numberAt, stringAt } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import { linesOfLog } from '../../base/text/log-line.ts';
import { containerLogsOf, runOf } from '../../inventory/container-logs.ts';
import type { EvidenceRequest, LogRequest } from '../../inventory/evidence.ts';
import type { Context, Inventory } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { containerTime, statusesOf } from '../../kube/container-status.ts';
import { createdAt, nameOf } from '../../kube/metadata.ts';
import { chainRequests } from '../failures/chain.ts';
import { nodeLossOf } from '../failures/nodes.ts';
import { peersOfJob } from '../failures/peers.ts';
import { failingJobs, type ReplicaFailure, startedJobs, successorOf } from '../failures/replicas.ts';
import { summariseLog } from '../logs/summary.ts';
import type { RankLog } from './diagnosis.ts';

/** For jobs that were not asked for by name, as each log is a request to a node. */
export const MAX_SURVEY_LOGS = 128;
/** Shared among all the logs of a run. The deciding line is seldom more than 60 from the end, for each rank of a pod. */
const MAX_TOTAL_LINES = 400_000;
const MIN_LINES = 400;
export const MAX_DIAGNOSED_LINES = 5000;
const SURVEY_LINES = 1000;
const BYTES_PER_LINE = 300;

interface Wanted extends Omit<RankLog, 'summary' | 'runs'> {
  /** Whether each is `previous`, the earliest first. */
  runs: boolean[];
  /** It runs again after the failure that counts, so its current log is the last choice. */
  isRestarted: boolean;
  terminationMessage: string;
}

const failuresOf = (job: Job, inventory: Inventory): ReplicaFailure[] =>
  (failingJobs(inventory).get(job) ?? []).filter(({ state }) => job.state === 'Failed' || state !== 'recovered');

const isTroubled = (job: Job, inventory: Inventory): boolean =>
  job.state === 'Failed' || failuresOf(job, inventory).length > 0;

function wantedOf(job: Job, inventory: Inventory): Wanted[] {
  const failures = groupBy(failuresOf(job, inventory), ({ pod }) => pod);
  const failedRoles = new Set([...failures.values()].map(([{ role }]) => role));
  const members = new Map(job.pods.map((pod) => [pod.raw, pod]));
  return containerLogsOf(job).flatMap((log) => {
    const { pod, container } = log;
    const member = members.get(pod);
    const failure = failures.get(pod)?.find((one) => one.container === container);
    const { hasStarted, hasPrevious, isRunning, waitsFor } = runOf(log);
    // The other steps of a workflow have no part in one's failure.
    const isPeer = peersOfJob(job) !== undefined || failedRoles.size === 0 || failedRoles.has(member?.role);
    if (!member || !hasStarted || !(failure ?? (log.isMain && isPeer))) return [];
    const status = statusesOf(pod).find((one) => at(one, 'name') === container);
    const isRestarted = isRunning && failure !== undefined;
    const end = at(status, isRestarted || waitsFor ? 'lastState' : 'state', 'terminated');
    const [code, time] = [numberAt(end, 'exitCode'), containerTime(end, 'finishedAt')];
    return {
      ...{ pod, container, isRestarted, role: member.role, exit: code === undefined ? undefined : { code, time } },
      isReplaced: !isRunning && successorOf(job, member, time) !== undefined,
      runs: hasPrevious ? (waitsFor ? [true] : [true, false]) : [false],
      terminationMessage: stringAt(end, 'message') ?? '',
    };
  });
}

interface Plan {
  wanted: Map<Job, Wanted[]>;
  /** The failed jobs that a survey has no room for. */
  unread: Job[];
  tail: NonNullable<LogRequest['tail']>;
}

/** A job that looks well is read only by name or from a dump, to see whether it hangs. */
export const logPlanOf = memoize((inventory: Inventory): Plan => {
  const { selection } = inventory.query;
  const isSurvey = inventory.source.hasCluster && selection.targets.length === 0;
  const jobs = (selection.jobsOnly ? [] : startedJobs(inventory))
    .filter(
      (job) => isTroubled(job, inventory) || (!isSurvey && !inventory.source.lacksLogs && job.state === 'Running'),
    )
    .sort((first, second) => (createdAt(second.raw) ?? 0) - (createdAt(first.raw) ?? 0));
  const [wanted, unread] = [new Map<Job, Wanted[]>(), [] as Job[]];
  let total = 0;
  for (const job of jobs) {
    const logs = wantedOf(job, inventory);
    const requests = sum(logs.map(({ runs }) => runs.length));
    if (isSurvey && total + requests > MAX_SURVEY_LOGS) unread.push(job);
    else if (requests > 0) {
      wanted.set(job, logs);
      total += requests;
    }
  }
  const share = Math.min(MAX_DIAGNOSED_LINES, Math.max(MIN_LINES, Math.floor(MAX_TOTAL_LINES / total)));
  const lines = isSurvey ? SURVEY_LINES : share;
  return { wanted, unread, tail: { lines, bytes: lines * BYTES_PER_LINE } };
});

export const rankLogRequest = (
  job: Job,
  { pod, container, previous }: { pod: JsonObject; container: string; previous: boolean },
  inventory: Inventory,
): LogRequest => ({
  ...{ type: 'log', namespace: job.ref.namespace ?? '', pod: nameOf(pod), container, previous },
  ...{ timestamps: true, tail: logPlanOf(inventory).tail, purpose: 'ranks' },
});

/** A node that is down would only keep us waiting, so the logs of running pods are asked for after the nodes. */
export function rankLogRequests(context: Context): EvidenceRequest[] {
  const awaitsNodes =
    context.inventory.source.hasCluster &&
    chainRequests(context).some((request) => context.evidence.answer(request).state === 'unasked');
  return [...logPlanOf(context.inventory).wanted].flatMap(([job, logs]) => {
    const isOptional = !isTroubled(job, context.inventory);
    return logs
      .filter(({ pod, exit }) => exit ?? (!awaitsNodes && !nodeLossOf(pod, context)))
      .flatMap(({ pod, container, runs, isRestarted }) =>
        runs.map((previous) => ({
          ...rankLogRequest(job, { pod, container, previous }, context.inventory),
          optional: isOptional || (runs.length > 1 && previous !== isRestarted),
        })),
      );
  });
}

/** The screen diagnoses the same lines again at every change in the cluster. */
const summariseRun = memoize((lines: readonly string[]) => summariseLog(lines));

/** Where a log cannot be had, `terminationMessagePolicy: FallbackToLogsOnError` may have kept its end. */
export const rankLogsOf = (job: Job, { inventory, evidence }: Context): RankLog[] =>
  (logPlanOf(inventory).wanted.get(job) ?? []).map(({ runs, isRestarted, terminationMessage, ...log }) => {
    const read = runs.flatMap((previous) => {
      const lines = evidence.value(rankLogRequest(job, { ...log, previous }, inventory));
      return lines && !LOST_LOG.test(lines[0] ?? '') && (previous || !isRestarted) ? { previous, lines } : [];
    });
    const kept = read.length === 0 && terminationMessage.includes('\n') ? [linesOfLog(terminationMessage)] : [];
    const texts = [...read.map(({ lines }) => lines), ...kept];
    return {
      ...log,
      runs: read,
      summary: texts.length > 1 ? summariseLog(...texts) : texts[0] && summariseRun(texts[0]),
    };
  });

/** Some log of the job was asked for and refused, and none could be read. */
export function hasNoReadableLog(job: Job, { inventory, evidence }: Context): boolean {
  const states = (logPlanOf(inventory).wanted.get(job) ?? []).flatMap((log) =>
    log.runs.map((previous) => evidence.answer(rankLogRequest(job, { ...log, previous }, inventory)).state),
  );
  return states.includes('unreadable') && !states.includes('present');
}

/** The kubelet answers so, with status 200, once a container has been garbage-collected. */
const LOST_LOG = /^unable to retrieve container logs for /;

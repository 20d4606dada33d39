// The words for how far a job has got.
import { latestWarning } from '../../analysis/health/events.ts';
import type { PodState } from '../../analysis/health/pod-condition.ts';
import type { JobProgress, RoleCount, UnknownReason } from '../../analysis/health/progress.ts';
import { type JsonObject, stringAt } from '../../base/json/value.ts';
import { count } from '../../base/text/phrases.ts';
import { Quoter } from '../../base/text/quoter.ts';
import { describeEvent } from '../../inventory/events.ts';
import type { Context } from '../../inventory/inventory.ts';
import { type Job, statusMessageOf } from '../../inventory/job.ts';

export const UNKNOWN_REASONS: Record<UnknownReason, string> = {
  manifest: 'not submitted',
  terminating: 'being deleted',
  'managed-elsewhere': 'run by another controller (managedBy)',
  'pods-unreadable': 'pods not readable',
  'pods-not-captured': 'no pods in the files',
  'no-pod-status': 'its pods have no status in the files',
  'replicas-unreadable': 'expected pods not known',
  'node-not-captured': "a pod's node is not in the files",
  'role-not-started': 'a role has yet to start',
  suspending: 'suspended, with pods still running',
  'child-suspended': 'a job that it created is suspended',
  'nothing-running': 'no pod is running',
  'reported-unhealthy': 'its status reports a problem',
  'schedule-unproven': 'not known to be on schedule',
  'last-run-failed': 'its last run failed',
  'last-run-unproven': 'its last run is not known to be healthy',
};

export const POD_STATES: Record<PodState, string> = {
  working: 'is ready',
  succeeded: 'has succeeded',
  failed: 'has failed',
  terminating: 'is terminating',
  unscheduled: 'has no node',
  initializing: 'has not finished its init containers',
  starting: 'has not started its containers',
  'not-ready': 'is not ready',
  'node-not-ready': 'is on a node that is not ready',
};

export const describeCount = ({ role, present, due }: RoleCount): string =>
  `${present} of ${count(due, role ? `${role.name} pod` : 'pod')} ready`;

/** Why a job without a finding is not known to be healthy. */
export function describeUnproven(progress: JobProgress): string | undefined {
  switch (progress.verdict) {
    case 'proven':
      return undefined;
    case 'unknown':
      return UNKNOWN_REASONS[progress.reason];
    case 'short':
      return `${progress.isLate ? '' : 'starting, '}${describeCount(progress.roles[0])}`;
    case 'unfinished':
      return 'all pods have succeeded';
    case 'workload-suspended':
      return 'one of its workloads is suspended';
    case 'not-started':
      return 'the work has not begun';
    case 'no-status':
      return 'the job has no status';
  }
}

/** What the job's status and its latest Warning event say. */
export function bestEvidence(job: Job, pods: readonly JsonObject[], context: Context): string[] {
  const quoter = new Quoter(context.inventory.query.reader, [job.raw]);
  const [said, event] = [statusMessageOf(job), latestWarning(job, pods, context)];
  return [
    ...(said ? [`The job's status says: ${quoter.sentence(said, 600)}`] : []),
    ...(event ? [`${describeEvent(event)} ${quoter.sentence(stringAt(event, 'message') ?? '', 600)}`] : []),
  ];
}

/** Any of these on a job, its parent or its child jobs explains why the job lacks something. */
export const ANY_CAUSE = ['undecodable', 'invalid', 'stuck', 'runtime', 'operator', 'queued', 'unschedulable'];

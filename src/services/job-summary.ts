import { arePodsCaptured, type JobProgress, progressOf } from '../analysis/health/progress.ts';
import { queueNamedByJob } from '../analysis/usage/queue-names.ts';
import { sum } from '../base/collections.ts';
import { at, stringAt } from '../base/json/value.ts';
import { truncate } from '../base/text/phrases.ts';
import type { Inventory } from '../inventory/inventory.ts';
import { allPodsOf, isCopy, isFinished, type Job, withNested } from '../inventory/job.ts';
import { podsIn } from '../inventory/roles.ts';
import type { Selection } from '../inventory/selection.ts';
import { templateOf } from '../kinds/shared/templates.ts';
import { trueCondition } from '../kube/conditions.ts';
import { isTerminating, type ObjectRef } from '../kube/metadata.ts';
import { gpusHeldBy, gpusOf, isPodFinished, isPodReady, nodesOf } from '../kube/pods.ts';
import { byUrgency } from '../rules/engine/merge.ts';
import type { Finding } from '../rules/engine/rule.ts';
import { describeUnproven } from '../rules/report/progress.ts';
import { unschedulable } from '../rules/unschedulable.ts';
import { warningEvent } from '../rules/warning-event.ts';

/** One row of `list`. */
export interface JobSummary {
  job: Job;
  state: string;
  health: 'healthy' | 'warning' | 'error' | 'unknown';
  /** Why it is not healthy, or what it waits for, in a few words. */
  reason: string | undefined;
  /** Its own findings, and those of other objects that it suffers from, the worst first. */
  findings: Finding[];
  /** Null where the pods, or the job's replica counts, could not be read. */
  pods: { ready: number | null; existing: number | null; desired: number | null };
  /** What the job asks for. */
  gpus: number;
  gpusHeld: number | null;
  /** The queue that it names. */
  queue: string | undefined;
  /** Those of its pods that have not ended. */
  nodes: string[] | null;
}

export function summariseJobs(
  inventory: Inventory,
  findings: readonly Finding[],
  jobs = inventory.selected,
): JobSummary[] {
  const byJob = new Map<ObjectRef, Finding[]>(jobs.flatMap(withNested).map(({ ref }) => [ref, []]));
  const counted = new Set<unknown>();
  for (const finding of findings.toSorted(byUrgency)) {
    byJob.get(finding.object)?.push(finding);
    // Findings with one list of victims are one cause to them.
    if (counted.has(finding.affected)) continue;
    counted.add(finding.affected);
    for (const ref of finding.affected ?? []) byJob.get(ref)?.push(finding);
  }
  // A job fares as badly as those that it created.
  const findingsOf = (job: Job): Finding[] =>
    [...new Set(withNested(job).flatMap(({ ref }) => byJob.get(ref) ?? []))].sort(byUrgency);
  return jobs.map((job) => summarise(job, findingsOf(job), inventory));
}

/** Templates and makers are no jobs, and get a row only when they are asked for or have a finding. */
export function isWorthARow({ job, health, findings }: JobSummary, { kinds, kindsNamed, targets }: Selection): boolean {
  if (targets.length > 0) return true;
  // Runs are read with their makers, whatever kind was asked for.
  if (!job.kind.isTemplate) return job.makers.length === 0 || kinds.includes(job.kind);
  return kindsNamed || health === 'error' || health === 'warning' || (!!job.kind.makes && findings.length > 0);
}

/** How many pods each role should have, and the GPUs of each. A role that a nested job has too is counted there. */
export function demandsOf(job: Job): { name: string; replicas: number; gpus: number }[] {
  if (job.kind.isTemplate) return [];
  const nested = job.nested.filter((other) => !isCopy(other));
  const passedOn = new Set(nested.flatMap(({ roles }) => roles.map(({ name }) => name)));
  const own = job.roles
    .filter((role) => !passedOn.has(role.name) || job.pods.some((pod) => pod.role === role))
    .map((role) => ({
      name: role.name,
      replicas:
        role.onDemand && job.stored && job.pods.length > 0
          ? job.pods.filter((pod) => pod.role === role && !isPodFinished(pod.raw)).length
          : (role.replicas ?? NaN),
      // A shared template may add the GPUs.
      gpus: role.gpusPerPod ?? (gpusOf(at(templateOf(job.raw, role), 'spec')) || gpusOf(podsIn(job, role)[0]?.spec)),
    }));
  return [...own, ...nested.filter((other) => isFinished(job) || !isFinished(other)).flatMap(demandsOf)];
}

function summarise(job: Job, findings: Finding[], inventory: Inventory): JobSummary {
  const pods = allPodsOf(job);
  const counted = job.stored && !job.kind.makes && job.podsKnown && arePodsCaptured(inventory);
  const demands = demandsOf(job);
  const desired = sum(demands.map(({ replicas }) => replicas));
  return {
    job,
    findings,
    state: !job.stored ? 'Manifest' : isTerminating(job.raw) ? 'Terminating' : job.state,
    ...healthOf(job, findings, progressOf(job, inventory)),
    pods: {
      ready: counted ? pods.filter(isPodReady).length : null,
      existing: counted ? pods.length : null,
      desired: Number.isNaN(desired) || (demands.length === 0 && !job.operator.profile.pods.nests) ? null : desired,
    },
    gpus: sum(demands.map(({ replicas, gpus }) => (replicas || 0) * gpus)),
    gpusHeld: counted ? gpusHeldBy(pods) : null,
    queue: queueNamedByJob(job)?.name,
    nodes: counted ? nodesOf(pods) : null,
  };
}

const isAboutWaiting = ({ category, rule }: Finding): boolean =>
  (category === 'stuck' && rule !== warningEvent.id) || rule === unschedulable.id;

function healthOf(
  job: Job,
  findings: readonly Finding[],
  progress: JobProgress,
): Pick<JobSummary, 'health' | 'reason'> {
  const [worst, ...others] = findings.filter(({ severity, fault }) => severity !== 'info' && fault !== false);
  if (!worst && job.state === 'Failed') {
    const reason = stringAt(trueCondition(job.raw, 'Failed'), 'reason');
    return { health: 'warning', reason: reason ? `Failed: ${truncate(reason, 40)}` : 'Failed' };
  }
  if (!worst) {
    const [waiting, unproven] = [findings.find(isAboutWaiting), describeUnproven(progress)];
    // A job that only waits for its turn has been judged. Anything else needs its pods as proof.
    const isJudged = waiting ? waiting.outlook === 'wait' || (!unproven && job.state !== 'Suspended') : !unproven;
    const reason = waiting?.brief ?? (unproven && `Unknown: ${unproven}`);
    return { health: isJudged ? 'healthy' : 'unknown', reason };
  }
  const own = [worst, ...(worst.inRuns ?? [])].find(({ object }) => withNested(job).some(({ ref }) => ref === object));
  const brief = own?.brief ?? worst.affectedBrief ?? worst.brief;
  return {
    health: worst.severity === 'error' ? 'error' : 'warning',
    reason: others.length > 0 ? `${brief} (+${others.length} more)` : brief,
  };
}

import type { Job } from '../inventory/job.ts';
import { at, stringAt } from '../json/value.ts';
import { trueCondition } from '../objects/conditions.ts';
import { isTerminating, type ObjectRef } from '../objects/metadata.ts';
import { gpusHeldBy, gpusOf, isPodReady, sum } from '../objects/pods.ts';
import { truncate } from '../text/phrases.ts';
import { byUrgency } from './diagnose.ts';
import type { Finding } from './rule.ts';

/** One row of `list`. */
export interface JobSummary {
  job: Job;
  state: string;
  health: 'healthy' | 'warning' | 'error' | 'unknown';
  /** Why it is not healthy, in a few words. */
  reason: string | undefined;
  /** Its own findings, and those of other objects that it suffers from, the worst first. */
  findings: Finding[];
  /** Null where the pods, or the job's replica counts, could not be read. */
  pods: { ready: number | null; existing: number | null; desired: number | null };
  /** What the job asks for. */
  gpus: number;
  gpusHeld: number | null;
}

export function summariseJobs(jobs: readonly Job[], findings: readonly Finding[]): JobSummary[] {
  const byJob = new Map<ObjectRef, Finding[]>(jobs.map(({ ref }) => [ref, []]));
  const counted = new Set<unknown>();
  for (const finding of findings.toSorted(byUrgency)) {
    byJob.get(finding.object)?.push(finding);
    // Findings with one list of victims are one cause to them.
    if (counted.has(finding.affected)) continue;
    counted.add(finding.affected);
    for (const ref of finding.affected ?? []) byJob.get(ref)?.push(finding);
  }
  return jobs.map((job) => summarise(job, byJob.get(job.ref) ?? []));
}

function summarise(job: Job, findings: Finding[]): JobSummary {
  const pods = job.pods.map(({ raw }) => raw);
  const counted = job.stored && job.podsKnown;
  const replicas = job.roles.map((role) => role.replicas ?? NaN);
  return {
    job,
    findings,
    state: !job.stored ? 'Manifest' : isTerminating(job.raw) ? 'Terminating' : job.state,
    ...healthOf(job, findings),
    pods: {
      ready: counted ? pods.filter(isPodReady).length : null,
      existing: counted ? pods.length : null,
      desired: replicas.length === 0 || replicas.some(Number.isNaN) ? null : sum(replicas),
    },
    gpus: sum(
      job.roles.map(
        (role) => (role.replicas ?? 0) * (role.gpusPerPod ?? gpusOf(at(job.raw, ...role.template, 'spec'))),
      ),
    ),
    gpusHeld: counted ? gpusHeldBy(pods) : null,
  };
}

function healthOf(job: Job, findings: readonly Finding[]): Pick<JobSummary, 'health' | 'reason'> {
  const [worst, ...others] = findings.filter(({ severity, fault }) => severity !== 'info' && fault !== false);
  if (!worst && job.state === 'Failed') {
    const reason = stringAt(trueCondition(job.raw, 'Failed'), 'reason');
    return { health: 'warning', reason: reason ? `Failed: ${truncate(reason, 40)}` : 'Failed' };
  }
  if (!worst) {
    return job.podsKnown
      ? { health: 'healthy', reason: undefined }
      : { health: 'unknown', reason: 'Unknown: pods not readable' };
  }
  const brief = worst.object === job.ref ? worst.brief : (worst.affectedBrief ?? worst.brief);
  return {
    health: worst.severity === 'error' ? 'error' : 'warning',
    reason: others.length > 0 ? `${brief} (+${others.length} more)` : brief,
  };
}

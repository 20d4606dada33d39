import { isMarkedInvalid } from '../inventory/decoding.ts';
import { kubectlCommand } from '../inventory/inventory.ts';
import { isFinished, type Job } from '../inventory/job.ts';
import { GRACE_MS } from '../inventory/waiting.ts';
import { listAt, stringAt } from '../json/value.ts';
import { isTerminating, nameOf, ownersOf, parseTime } from '../objects/metadata.ts';
import { gpusHeldBy, phaseOf } from '../objects/pods.ts';
import { count, formatAge } from '../text/phrases.ts';
import { exampleJob, examplePod } from './examples.ts';
import { repairCommand } from './fix-advice.ts';
import { inJob } from './placing.ts';
import type { Rule } from './rule.ts';

export const podsOutliveJob: Rule = {
  id: 'pods-outlive-job',
  category: 'orphan',
  summary: 'Pods that are still running five minutes after their job ended.',
  explanation: [
    'Parameter servers, idle workers and Ray clusters do not exit by themselves, and most operators leave them unless the job asks for a clean-up: cleanPodPolicy, or shutdownAfterJobFinishes.',
  ],
  example: exampleJob({ state: 'Succeeded' }) + examplePod('phase: Running'),

  check: ({ inventory }) =>
    inventory.running
      .filter((job) => isFinished(job) && !isMarkedInvalid(job) && !isTerminating(job.raw))
      .flatMap((job) => {
        const running = job.pods.filter(({ raw }) => phaseOf(raw) === 'Running' && !isTerminating(raw));
        const since = running.length > 0 ? inventory.snapshot.now - endOf(job) : 0;
        if (since < GRACE_MS) return [];
        const pods = running.map(({ raw }) => raw);
        const gpus = gpusHeldBy(pods);
        const holding = gpus > 0 ? `, holding ${count(gpus, 'GPU')}` : '';
        // A workload would only make them again.
        const staysDeleted = pods.length <= 20 && pods.every((pod) => ownersOf(pod)[0]?.uid === job.ref.uid);
        return {
          ...inJob(job),
          severity: 'warning',
          brief: `${count(pods.length, 'pod')} left running${holding}`,
          message: `The job ${job.state.toLowerCase()}${Number.isFinite(since) ? ` ${formatAge(since)} ago` : ''}, and ${count(pods.length, 'pod is', 'pods are')} still running${holding}.`,
          remedy: `Waiting will not help. Delete ${staysDeleted ? 'the pods' : 'the job'} once the logs are no longer needed, and ask for a clean-up in the next job's spec.`,
          commands: [
            staysDeleted
              ? kubectlCommand(inventory, job.ref.namespace, 'delete', 'pod', ...pods.map(nameOf))
              : repairCommand(job, inventory, 'delete'),
          ],
        };
      }),
};

function endOf({ raw }: Job): number {
  const times = [
    ...['completionTime', 'endTime', 'finishedAt', 'terminationTime'].map((key) => stringAt(raw, 'status', key)),
    ...listAt(raw, 'status', 'conditions').map((condition) => stringAt(condition, 'lastTransitionTime')),
  ];
  return times.reduce((latest, time) => Math.max(latest, parseTime(time) ?? -Infinity), -Infinity);
}

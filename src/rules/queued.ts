import { gatedJobs, queuedJobs, queueRequests, type Gated, type Queued } from '../analysis/queues/verdicts.ts';
import { staleGates } from '../analysis/scheduling/gates.ts';
import { forecastRequests, plannedQueueFaults } from '../analysis/submission/queue.ts';
import { stringAt } from '../base/json/value.ts';
import { listed } from '../base/text/phrases.ts';
import { Quoter } from '../base/text/quoter.ts';
import { describeEvent } from '../inventory/events.ts';
import type { Inventory } from '../inventory/inventory.ts';
import { QUEUE_LABEL } from '../kinds/kueue/names.ts';
import { templateOf } from '../kinds/shared/templates.ts';
import { nameOf } from '../kube/metadata.ts';
import { NODES, resourceId } from '../kube/resources.ts';
import type { Report, Rule } from './engine/rule.ts';
import { capacityReport } from './report/capacity.ts';
import { kubectlCommand } from './report/commands.ts';
import { exampleJob } from './report/examples.ts';
import { repairCommand } from './report/fix-advice.ts';
import { inJob, asWarningIfUnproven } from './report/placing.ts';
import { queueWording } from './report/queue-stuck.ts';
import { describeQueue } from './report/queue-wait.ts';

export const queued: Rule = {
  id: 'queued',
  category: 'stuck',
  summary: 'A job that waits in a queue, or for one that will never admit it.',
  explanation: [
    "Kueue keeps a job suspended until its Workload is admitted, and gang schedulers (Volcano, KAI, coscheduling) start no pod until its PodGroup is. The job's requests are compared with the most that the queue could ever give, and its pods with the nodes.",
    "Waiting for a turn is info, and names who holds the quota, the job's place in line, and who blocks or preempted it. It is a warning or an error when waiting cannot help: the job is larger than the queue or matches no flavor; a queue, flavor, admission check or priority class is missing or stopped; the job was deactivated, or evicted because its pods were never ready; or the queue's controller is down.",
    "If the queue cannot be read, the finding says so and is based on the queue's message. Its outlook is unknown unless that shows that the whole job fits.",
    "A job is also checked while it waits, so that a mistake does not cost it its turn: its references, the nodes and, if at most 20 jobs are queued, a dry-run of its pods. One with an admission check is not compared with the nodes, as the check may add some. The place in line is by priority and age within one ClusterQueue, and Volcano's holders are counted by their minResources.",
  ],
  example: `${exampleJob({ metadata: `labels: {${QUEUE_LABEL}: team-qeue}`, state: 'Suspended' })}---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: team-queue, namespace: team-a}
`,
  yieldsTo: ['operator-down'],

  needs: (context) => [...queueRequests(context), ...forecastRequests(context)],

  check(context) {
    const held = queuedJobs(context);
    // The unschedulable rule warns of a gate that no queue owns.
    const explained = new Set([...held, ...staleGates(context.inventory)].map(({ job }) => job));
    return [
      ...held.map((one) => reportOf(one, context.inventory)),
      ...plannedQueueFaults(context).map((one) => ({ ...reportOf(one, context.inventory), standsAlone: true })),
      ...gatedJobs(context.inventory).flatMap((gated) => (explained.has(gated.job) ? [] : gateReport(gated))),
    ];
  },
};

const gateReport = ({ job, gates, isPastGrace }: Gated): Report => ({
  ...inJob(job),
  severity: 'info',
  outlook: isPastGrace ? 'unknown' : 'wait',
  brief: 'Queued behind a scheduling gate',
  message: `The job's pods are not scheduled until the gate ${listed(gates)} is removed.`,
  remedy: 'Wait for the controller that owns the gate, or check that the controller runs.',
});

function evidenceOf({ admitter, owned, verdict }: Queued, quoter: Quoter): string[] {
  const { statusMessage, event, unread, state } = verdict;
  const source = owned ? `${admitter.resource.kind} ${nameOf(owned)}` : admitter.name;
  const isIncomplete = unread && ['waiting', 'blocked', 'not-evaluated', 'queue-inactive'].includes(state);
  return [
    ...(statusMessage ? [`${source} says: ${quoter.sentence(statusMessage, 600)}`] : []),
    ...(event
      ? [`${describeEvent(event)} Its message: ${quoter.sentence(stringAt(event, 'message') ?? '', 400)}`]
      : []),
    ...(isIncomplete
      ? [`${unread.kind}s could not be read, so the queue's limits and other namespaces' jobs are not known.`]
      : []),
  ];
}

function reportOf(one: Queued, inventory: Inventory): Report {
  const { job, admitter, owned, verdict, nodes } = one;
  const quoter = new Quoter(inventory.query.reader, [job.raw]);
  const kubectl = (namespace: string | null, ...words: string[]): string[] => [
    kubectlCommand(inventory, namespace, ...words),
  ];
  const common = {
    ...inJob(job, verdict.path),
    evidence: evidenceOf(one, quoter),
    commands: owned && kubectl(job.ref.namespace, 'describe', resourceId(admitter.resource), nameOf(owned)),
  };
  if (nodes?.misfit) {
    const { role, gap, mayScaleUp } = nodes.misfit;
    const never = capacityReport({ job, role, raw: templateOf(job.raw, role) ?? null }, gap, quoter);
    const message = `The job is in ${describeQueue(verdict)}, and will not run even once admitted. ${never.message}`;
    const report = { ...common, ...never, message };
    return mayScaleUp
      ? {
          ...report,
          severity: 'warning',
          outlook: 'unknown',
          remedy: `${never.remedy} Or check that an autoscaler can add larger nodes.`,
        }
      : asWarningIfUnproven(report, inventory, NODES);
  }
  const report = { ...common, ...queueWording({ ...one, quoter, kubectl, now: inventory.source.now }) };
  if (verdict.state === 'deactivated')
    report.commands = [repairCommand(job, inventory, 'resume'), ...(report.commands ?? [])];
  if (verdict.state === 'missing' && !verdict.isReported)
    return asWarningIfUnproven(report, inventory, verdict.resource);
  const lacksObject = verdict.state === 'not-queued' || verdict.state === 'group-not-created';
  return lacksObject ? asWarningIfUnproven(report, inventory, admitter.resource) : report;
}

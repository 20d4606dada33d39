import { closestWord } from '../decode/suggest.ts';
import type { EvidenceRequest } from '../inventory/evidence.ts';
import { kubectlCommand, type Inventory } from '../inventory/inventory.ts';
import { allPodsOf, isFinished, type Job } from '../inventory/job.ts';
import { listInScope } from '../inventory/lookup.ts';
import { OwnerGraph } from '../inventory/owner-graph.ts';
import { isActive } from '../inventory/waiting.ts';
import { memoize } from '../json/memoize.ts';
import { at, listAt, stringAt, type JsonObject } from '../json/value.ts';
import { resourceId } from '../kinds/registry.ts';
import { KUEUE_WORKLOADS, LOCAL_QUEUES, POD_GROUPS, VOLCANO_QUEUES } from '../kinds/resources.ts';
import { conditionOf, trueCondition } from '../objects/conditions.ts';
import { isTerminating, labelOf, nameOf, namespaceOf } from '../objects/metadata.ts';
import { listed, sentence, truncate } from '../text/phrases.ts';
import { exampleJob } from './examples.ts';
import { inJob, isDump, restingOnAbsence } from './placing.ts';
import type { Context, Report, Rule } from './rule.ts';

const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';
const QUEUE_PATH = ['metadata', 'labels', QUEUE_LABEL];

export const queued: Rule = {
  id: 'queued',
  category: 'stuck',
  summary: 'A job that waits in a queue, or for one that will never admit it.',
  explanation: [
    "Kueue keeps a job suspended until its Workload is admitted, and Volcano creates no pods until the job's PodGroup is. The reason stands only on that Workload or PodGroup, and is quoted here.",
    'Waiting for a turn is a note. It is an error when waiting cannot help: the queue does not exist, or the job is larger than the queue can ever be.',
  ],
  example: `${exampleJob({ metadata: `labels: {${QUEUE_LABEL}: team-qeue}`, state: 'Suspended' })}---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: team-queue, namespace: team-a}
`,

  needs: (context) => [
    ...(inKueue(context.inventory).length > 0 ? [KUEUE_WORKLOADS, LOCAL_QUEUES] : []).map((resource) =>
      listInScope(resource, context),
    ),
    ...(gangs(context.inventory).length > 0 ? [...podGroupRequests(context), VOLCANO_QUEUE_LIST] : []),
  ],

  check: (context) => [
    ...inKueue(context.inventory).flatMap((job) => kueueReport(job, context) ?? []),
    ...gangs(context.inventory).flatMap((job) => podGroupReport(job, context) ?? []),
    ...context.inventory.running.flatMap((job) => gateReport(job) ?? []),
  ],
};

const VOLCANO_QUEUE_LIST = { type: 'list', resource: VOLCANO_QUEUES, optional: true } as const;
const podGroupRequests = (context: Context): (EvidenceRequest & { type: 'list' })[] =>
  POD_GROUPS.map((resource) => listInScope(resource, context));
const graphOf = memoize((objects: readonly JsonObject[]) => new OwnerGraph(objects));
const ownedBy = (job: Job, objects: readonly JsonObject[] | undefined): JsonObject | undefined =>
  objects && graphOf(objects).childrenOf(job.raw).at(-1);

const inKueue = memoize(({ running }: Inventory) =>
  running.filter(
    (job) =>
      labelOf(job.raw, QUEUE_LABEL) &&
      !(job.parent && labelOf(job.parent.raw, QUEUE_LABEL)) &&
      job.stored &&
      (job.state === 'Suspended' || job.state === 'Pending') &&
      !isTerminating(job.raw),
  ),
);

const gangs = memoize(({ running }: Inventory) =>
  running.filter(
    (job) =>
      job.operator.profile.creates.includes('PodGroup') && job.pods.length === 0 && job.podsKnown && isActive(job),
  ),
);

function missingQueue(job: Job, kind: string, name: string, others: readonly string[]): Omit<Report, 'path'> {
  const meant = closestWord(name, others);
  return {
    ...inJob(job),
    severity: 'error',
    value: name,
    brief: `Stuck: no queue ${truncate(name, 40)}`,
    message: `The job waits for ${kind} ${name}, which does not exist.`,
    remedy: `${meant ? `Did you mean ${meant}?` : `Create the queue, or name another${others.length > 0 ? `: ${listed(others, 5, 'or')}` : ''}.`} Waiting will not help.`,
    cause: `${job.ref.namespace ?? ''} ${kind} ${name}`,
  };
}

function kueueReport(job: Job, context: Context): Report | undefined {
  const { inventory, evidence } = context;
  const name = labelOf(job.raw, QUEUE_LABEL) ?? '';
  const workload = ownedBy(job, evidence.value(listInScope(KUEUE_WORKLOADS, context)));
  if (workload && trueCondition(workload, 'Admitted')) return undefined;
  const said = truncate(stringAt(workload && conditionOf(workload, 'QuotaReserved'), 'message') ?? '', 600);
  const quoted = workload && said ? [`Workload ${nameOf(workload)} says: ${sentence(said)}`] : [];
  const everyQueue = evidence.value(listInScope(LOCAL_QUEUES, context));
  const queues = (everyQueue ?? []).filter((queue) => (namespaceOf(queue) ?? null) === job.ref.namespace).map(nameOf);
  const isSaid = /LocalQueue \S+ doesn't exist/.test(said);
  const isListed = everyQueue !== undefined && (everyQueue.length > 0 || !isDump(inventory));
  if (!queues.includes(name) && (isSaid || (isListed && job.state === 'Suspended'))) {
    const commands = [kubectlCommand(inventory, job.ref.namespace, 'get', resourceId(LOCAL_QUEUES))];
    const report = {
      ...missingQueue(job, 'LocalQueue', name, queues),
      ...inJob(job, QUEUE_PATH),
      evidence: quoted,
      commands,
    };
    return isSaid ? report : restingOnAbsence(report, inventory);
  }
  if (!workload) return undefined;
  const commands = [
    kubectlCommand(inventory, job.ref.namespace, 'describe', resourceId(KUEUE_WORKLOADS), nameOf(workload)),
  ];
  return { ...inJob(job), ...standingOf(workload, name, said), evidence: quoted, commands };
}

function standingOf(
  workload: JsonObject,
  queue: string,
  said: string,
): Pick<Report, 'severity' | 'brief' | 'message' | 'remedy'> {
  if (at(workload, 'spec', 'active') === false) {
    const remedy = 'Set spec.active to true in the Workload to queue it again.';
    return {
      severity: 'info',
      brief: 'Held: its Workload is deactivated',
      message: "The job's Workload is deactivated, so Kueue will not admit it.",
      remedy,
    };
  }
  // Each flavor has its own clause, and one that is merely in use gives hope.
  const isTooLarge = /maximum capacity|unavailable in ClusterQueue/.test(said) && !said.includes('unused quota');
  if (isTooLarge || /ClusterQueue \S+ doesn't exist|namespace doesn't match/.test(said)) {
    const remedy = `${isTooLarge ? 'Ask for less, or use' : 'Have an admin mend the queue, or use'} another queue. Waiting will not help.`;
    return {
      severity: 'error',
      brief: `Stuck: queue ${queue} cannot admit it`,
      message: `Queue ${queue} can never admit the job.`,
      remedy,
    };
  }
  if (/\binactive\b|\bstopped\b/.test(said)) {
    return {
      severity: 'warning',
      brief: `Stuck: queue ${queue} is inactive`,
      message: `Queue ${queue} admits nothing for now.`,
      remedy: 'Ask an admin when it will be back.',
    };
  }
  return {
    severity: 'info',
    brief: `Queued in ${queue}`,
    message: `The job is waiting for its turn in queue ${queue}.`,
    remedy: 'Wait. Kueue starts it when there is quota.',
  };
}

function podGroupReport(job: Job, context: Context): Report | undefined {
  const { inventory, evidence } = context;
  const group = podGroupRequests(context)
    .map((request) => ownedBy(job, evidence.value(request)))
    .find(Boolean);
  if (!group || (stringAt(group, 'status', 'phase') || 'Pending') !== 'Pending') return undefined;
  const name = stringAt(group, 'spec', 'queue');
  const queues = (evidence.value(VOLCANO_QUEUE_LIST) ?? []).map(nameOf);
  if (name && queues.length > 0 && !queues.includes(name)) {
    const path = [
      ['spec', 'queue'],
      ['spec', 'runPolicy', 'schedulingPolicy', 'queue'],
    ].find((place) => at(job.raw, ...place) === name);
    return restingOnAbsence({ ...missingQueue(job, 'Queue', name, queues), ...inJob(job, path) }, inventory);
  }
  const said = stringAt(listAt(group, 'status', 'conditions').at(-1), 'message');
  return {
    ...inJob(job),
    severity: 'info',
    brief: 'Queued: its gang is not admitted',
    message: `The job gets no pods until the gang scheduler admits PodGroup ${nameOf(group)}${name ? ` from queue ${name}` : ''}.`,
    evidence: said ? [`The PodGroup says: ${sentence(truncate(said, 600))}`] : [],
    remedy: 'Waiting helps if the whole gang fits the queue and the nodes once other jobs end.',
    commands: [kubectlCommand(inventory, job.ref.namespace, 'describe', 'podgroup', nameOf(group))],
  };
}

function gateReport(job: Job): Report | undefined {
  const gates = allPodsOf(job).flatMap((pod) =>
    listAt(pod, 'spec', 'schedulingGates').flatMap((gate) => stringAt(gate, 'name') ?? []),
  );
  if (gates.length === 0 || job.pods.length === 0 || isFinished(job)) return undefined;
  return {
    ...inJob(job),
    severity: 'info',
    brief: 'Queued behind a scheduling gate',
    message: `The job's pods are not scheduled until the gate ${listed([...new Set(gates)])} is removed.`,
    remedy: 'Wait for the controller that owns the gate.',
  };
}

import { unclaimedJobs, type Untouched, untouchedJobs, untouchedRequests } from '../analysis/scheduling/untouched.ts';
import { ageOf } from '../analysis/scheduling/waiting.ts';
import { toDotted } from '../base/json/path.ts';
import { stringAt } from '../base/json/value.ts';
import { capitaliseArticle, formatAge, listed } from '../base/text/phrases.ts';
import { Quoter } from '../base/text/quoter.ts';
import { suggestCommand } from '../base/text/shell.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { Job } from '../inventory/job.ts';
import { managedByPath } from '../kinds/conventions.ts';
import type { Exclusion } from '../kinds/kind.ts';
import { describeRef, nameOf, namespaceOf, refOf } from '../kube/metadata.ts';
import { resourceId } from '../kube/resources.ts';
import type { Report, Rule } from './engine/rule.ts';
import { kubectlCommand } from './report/commands.ts';
import { inJob } from './report/placing.ts';

export const untouchedJob: Rule = {
  id: 'untouched-job',
  category: 'operator',
  summary: 'Jobs that no operator has touched for five minutes.',
  explanation: [
    'An operator writes a status or creates pods within seconds of seeing a job. A job with neither after five minutes has an operator that is missing, down, not watching its namespace, or stopped by an undecodable job.',
    "The operator's Deployment is looked for by its image. Its flags, env vars and settings tell whether it watches the job's namespace, was started for the kind and API version, and selects the job's labels; if not, the finding is an error. A job whose managedBy names another controller is reported when that controller has written no status.",
    'If an undecodable job is visible, that job is reported instead and lists this one as stalled. If other namespaces cannot be read, this warning gives the command for an admin who can read them.',
    "Flags are read for Kubeflow's operators, KubeRay, spark-operator and Argo Workflows. A value that comes from a ConfigMap or Secret through an env var is not followed.",
  ],
  example: `
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: waiting
  namespace: team-b
  uid: 6f1c0d5e-0000-4000-8000-000000000001
  creationTimestamp: "2025-03-04T09:00:00Z" # and still no status
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
            - {name: pytorch, image: example.com/trainer:1.0}
`,

  yieldsTo: [
    ...['undecodable', 'invalid-job', 'invalid-template', 'creation-refused'],
    ...['webhook-down', 'queued', 'operator-down', 'operator-log'],
  ],

  needs: untouchedRequests,
  check: (context) => [
    ...untouchedJobs(context).map((one) => reportOf(one, context.inventory)),
    ...unclaimedJobs(context.inventory).map((job) => reportUnclaimed(job, context.inventory)),
  ],
};

const stateOf = (job: Job, inventory: Inventory): string =>
  `This job has no status and no pods, ${formatAge(ageOf(job, inventory))} after it was created.`;

function reportUnclaimed(job: Job, inventory: Inventory): Report {
  const path = managedByPath(job.raw);
  const manager = new Quoter(inventory.query.reader).word(stringAt(job.raw, ...path) ?? '');
  return {
    ...inJob(job, path),
    severity: 'warning',
    outlook: 'change',
    brief: 'Untouched: managedBy another controller',
    message: `${stateOf(job, inventory)} managedBy gives the job to ${manager}, so ${job.operator.profile.operator} leaves the job alone, and the other controller has not taken it up.`,
    remedy:
      'Check that the named controller runs and is set up for this job. Otherwise submit the job again without managedBy, which cannot be edited.',
    mergeKey: `${resourceId(job.kind)} ${manager}`,
  };
}

function describeExclusion({ ref }: Job, { by, setting, served }: Exclusion): [lack: string, remedy: string] {
  const only = listed(served, 5);
  switch (by) {
    case 'namespace':
      return [
        `does not watch namespace ${ref.namespace ?? ''}: ${setting} limits it to ${only}`,
        `Have an admin change ${setting}, or submit the job to a namespace that the operator watches.`,
      ];
    case 'kind':
      return [
        `was not started for ${ref.kind}: ${setting} enables only ${only}`,
        `Have an admin add the kind to ${setting}.`,
      ];
    case 'labels':
      return [
        `does not select this job: ${setting} limits it to jobs that match ${only}`,
        "Change the job's labels to match.",
      ];
    case 'api-version':
      return [
        `does not serve ${ref.apiVersion}: ${setting} reads only ${only}`,
        `Have an admin install the CRD of that release, and submit the job as ${only}.`,
      ];
  }
}

function reportOf({ job, served, service, sawAllPeers, droppedFields }: Untouched, inventory: Inventory): Report {
  const { kind } = job;
  const fromDump = inventory.source.coverage(kind) === 'partial';
  const base = {
    ...inJob(job),
    severity: 'warning',
    brief: 'Untouched: no operator has acted on it',
    affected: [],
    mergeKey: `${resourceId(kind)} ${served ? 'skipped' : 'unserved'}`,
    evidence: [
      ...(served ? [`${describeRef(served.ref)} is no older, and has pods.`] : []),
      ...droppedFields
        .slice(0, 3)
        .map(
          ({ path, since }) =>
            `${job.operator.profile.operator} drops ${toDotted(path)} (Kubernetes 1.${since}), which may leave the pod invalid.`,
        ),
      ...(fromDump ? ['The input files may omit pods that exist in the cluster. The age is counted up to now.'] : []),
    ],
  } satisfies Partial<Report>;
  const fact = stateOf(job, inventory);
  const { operator } = job.operator.profile;

  if (service?.type === 'excluded') {
    const { deployment, exclusion } = service;
    const [lack, remedy] = describeExclusion(job, exclusion);
    return {
      ...inJob(job),
      // An operator under another image name may be the one that serves the other job.
      severity: served?.ref.namespace === job.ref.namespace && exclusion.by !== 'labels' ? 'warning' : 'error',
      outlook: 'change',
      brief: `Untouched: ${operator} excludes the job's ${exclusion.by}`,
      message: `${fact} The operator (${describeRef(refOf(deployment))}) ${lack}.`,
      remedy,
      commands: [kubectlCommand(inventory, namespaceOf(deployment), 'describe', `deployment/${nameOf(deployment)}`)],
      mergeKey: `${resourceId(kind)} ${lack}`,
    };
  }
  if (service?.type === 'not-installed' && !served) {
    return {
      ...base,
      outlook: 'change',
      brief: `Untouched: ${operator} was not found`,
      message: `${fact} ${capitaliseArticle(operator)}, which runs a ${kind.kind}, seems not to be installed: no Deployment${fromDump ? ' in these files' : ''} runs its image. The CRD alone only stores jobs.`,
      remedy: `Have an admin install ${operator}. If it runs under another image name or outside the cluster, check that it is up, and read its log.`,
      mergeKey: `${resourceId(kind)} ${operator}`,
    };
  }
  const running = service?.type === 'available' ? service.deployment : undefined;
  const readLog = running && [kubectlCommand(inventory, namespaceOf(running), 'logs', `deployment/${nameOf(running)}`)];
  if (served) {
    const message = `${fact} The operator serves other jobs, so it is failing on this one.`;
    return { ...base, message, remedy: "Search the operator's log for the job's name.", commands: readLog };
  }
  if (running) {
    const suspects = [
      'lack RBAC permissions or a CRD',
      'wait for its leader lease',
      ...(sawAllPeers ? [] : [`be stopped by an undecodable ${kind.kind} that was not read`]),
    ];
    return {
      ...base,
      message: `${fact} ${describeRef(refOf(running))} is available. The operator may ${listed(suspects, 3, 'or')}.`,
      remedy: "Read the operator's log.",
      commands: readLog,
    };
  }
  if (sawAllPeers) {
    const message = `${fact} No ${kind.kind} is undecodable, so the operator is missing, down, or not watching this namespace.`;
    return { ...base, message, remedy: `Check that ${operator} is running, and read its log.` };
  }
  return {
    ...base,
    message: `${fact} ${capitaliseArticle(operator)} may be missing, down, not watching this namespace, or stopped by an undecodable ${kind.kind} ${fromDump ? 'that is not in these files' : 'in a namespace that you cannot read'}.`,
    remedy: fromDump ? 'Check the whole cluster.' : 'Ask an admin to check every namespace.',
    // The admin has a kubeconfig and contexts of their own.
    commands: [suggestCommand({ sourceFlags: [] }, 'doctor', '-A', '--kind', resourceId(kind))],
  };
}

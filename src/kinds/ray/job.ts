import { at, type JsonObject, numberAt, objectAt, stringAt } from '../../base/json/value.ts';
import { annotationOf, namespaceOf } from '../../kube/metadata.ts';
import { named } from '../../kube/resources.ts';
import { suspends } from '../editing.ts';
import { type JobState, type OperatorProfile, type Problem, type Role, type SharedSource, variant } from '../kind.ts';
import { Composition } from '../shared/templates.ts';
import {
  CLUSTER_SPEC,
  clusterProfile,
  clusterRoles,
  groupProblems,
  HEAD,
  ownName,
  rayKind,
  SUBMITTER,
} from './cluster.ts';
import { entrypointProblems } from './entrypoint.ts';
import { explainRayJobFailure, keepRayPods } from './outcome.ts';
import { RAY_JOB_RENAMED, RAY_JOB_RULES, RAY_JOB_TYPE } from './types.ts';

function jobRoles(job: JsonObject): Role[] {
  const roles = clusterRoles(job, CLUSTER_SPEC);
  if ((at(job, 'spec', 'submissionMode') ?? 'K8sJobMode') !== 'K8sJobMode') return roles;
  const template = ['spec', 'submitterPodTemplate'];
  const byDefault = at(job, ...template) ? {} : { composed: new Composition(job), partial: true };
  return [...roles, { name: SUBMITTER, template, replicas: 0, onDemand: true, ...byDefault }];
}

function selectedCluster(job: JsonObject): SharedSource[] {
  const requiredBy = ['spec', 'clusterSelector', 'ray.io/cluster'];
  const name = stringAt(job, ...requiredBy);
  return name ? [{ resource: named('RayCluster', 'ray.io'), namespace: namespaceOf(job), name, requiredBy }] : [];
}

function jobProblems(job: JsonObject): Problem[] {
  const spec = objectAt(job, 'spec');
  const selects = Object.keys(objectAt(spec, 'clusterSelector')).length > 0;
  const needingShutdown = ['suspend', 'ttlSecondsAfterFinished'].filter(
    (field) => spec[field] && !spec.shutdownAfterJobFinishes,
  );
  const problems = [
    ...needingShutdown.map((field) => ({
      path: ['spec', field],
      summary: `KubeRay rejects ${field} without shutdownAfterJobFinishes.`,
      remedy: `Set spec.shutdownAfterJobFinishes to true, or remove ${field}.`,
      fix: { path: ['spec', 'shutdownAfterJobFinishes'], value: true },
    })),
    !selects &&
      !spec.rayClusterSpec && {
        path: CLUSTER_SPEC,
        summary: 'The job has no cluster to run on.',
        remedy: 'Set rayClusterSpec or clusterSelector.',
      },
    selects &&
      !at(spec, 'clusterSelector', 'ray.io/cluster') && {
        path: ['spec', 'clusterSelector'],
        summary: 'KubeRay finds the cluster by the key ray.io/cluster alone, which this selector lacks.',
        remedy: 'Write ray.io/cluster: NAME, with the name of the RayCluster.',
      },
    selects &&
      spec.suspend === true && {
        path: ['spec', 'suspend'],
        summary: 'A job with a clusterSelector cannot be suspended.',
        remedy: 'Remove suspend.',
      },
  ];
  return problems.filter((problem) => problem !== false);
}

/** With GCS fault tolerance, a new head reads the cluster's state from Redis. */
const survivesHead = (job: JsonObject): boolean =>
  !!at(job, ...CLUSTER_SPEC, 'gcsFaultToleranceOptions') || annotationOf(job, 'ray.io/ft-enabled') === 'true';

const JOB_STATES = new Map<string | undefined, JobState>([
  ['Initializing', 'Created'],
  ['Waiting', 'Created'],
  ['Running', 'Running'],
  ['Retrying', 'Restarting'],
  ['Suspending', 'Suspended'],
  ['Suspended', 'Suspended'],
  ['Failed', 'Failed'],
  ['ValidationFailed', 'Failed'],
]);

const rayJobProfile: OperatorProfile = variant(clusterProfile, {
  decoding: {
    type: RAY_JOB_TYPE,
    crdRules: RAY_JOB_RULES,
    renamed: RAY_JOB_RENAMED,
    crdDefaults: [{ path: ['spec', 'submissionMode'], since: [1, 1], otherwise: 'may create no submitter' }],
    validate: (job) => [
      ...ownName(job, 'RayJob', 47),
      ...groupProblems(job, CLUSTER_SPEC),
      ...jobProblems(job),
      ...entrypointProblems(job, CLUSTER_SPEC),
    ],
  },
  detection: { labels: { job: 'ray.io/originated-from-cr-name' } },
  pods: {
    nests: ['RayCluster'],
    ownsNestedPods: true,
    creates: ['RayCluster', 'Service'],
    roles: jobRoles,
    requires: selectedCluster,
    podsDue: (job, { name }) =>
      name === SUBMITTER ? Number(at(job, 'status', 'jobDeploymentStatus') === 'Running') : undefined,
    peers: (job) => ({ needs: 'leader', leaders: [HEAD], irreplaceable: survivesHead(job) ? undefined : 'leader' }),
  },
  status: {
    endFields: ['endTime'],
    explainFailure: explainRayJobFailure,
    keepPods: keepRayPods,
    awaitsStart: (job) => at(job, 'status', 'jobStatus') === 'PENDING',
    retries: (job) => ({
      count: Math.max(
        0,
        (numberAt(job, 'status', 'failed') ?? 0) - Number(at(job, 'status', 'jobDeploymentStatus') === 'Failed'),
      ),
      limit: numberAt(job, 'spec', 'backoffLimit'),
    }),
    finalizers: { 'ray.io/rayjob-finalizer': 'stops the job on its Ray cluster' },
    state(job) {
      const deployment = stringAt(job, 'status', 'jobDeploymentStatus');
      if (deployment === 'Complete')
        return ['FAILED', 'STOPPED'].includes(stringAt(job, 'status', 'jobStatus') ?? '') ? 'Failed' : 'Succeeded';
      return JOB_STATES.get(deployment) ?? (at(job, 'spec', 'suspend') === true ? 'Suspended' : 'Pending');
    },
  },
  editing: {
    templates: 'ignored',
    fields: { '/spec/suspend': suspends, '/spec/rayClusterSpec': 'ignored', '/spec/entrypoint': 'ignored' },
    suspend: ['spec', 'suspend'],
  },
});

export const rayJob = rayKind('RayJob', rayJobProfile);

import { itemsAt, type Path } from '../../base/json/path.ts';
import { at, type JsonObject, numberAt, stringAt, stringsAt } from '../../base/json/value.ts';
import { trueCondition } from '../../kube/conditions.ts';
import { labelOf } from '../../kube/metadata.ts';
import { isManagedBy } from '../batch/job.ts';
import { type EditRule, suspends } from '../editing.ts';
import { type JobKind, type OperatorProfile, type Overwrite, type Problem, type Role, variant } from '../kind.ts';
import { requires } from '../shared/crd-rules.ts';
import { nameProblems } from '../shared/names.ts';
import { reservedKeys } from '../shared/overwrites.ts';
import { unwatchedNamespace } from '../shared/scope.ts';
import { replicaCount, times } from '../shared/templates.ts';
import { RAY_CLUSTER_TYPE, RAY_RULES } from './types.ts';

export const [HEAD, SUBMITTER] = ['headgroup', 'submitter'];
export const CLUSTER_SPEC = ['spec', 'rayClusterSpec'];
/** Where a RayCluster, a RayJob and a RayService have it. */
const CLUSTER_SPECS = [['spec'], CLUSTER_SPEC, ['spec', 'rayClusterConfig']];

function workerCount(group: JsonObject): number | undefined {
  if (group.suspend === true) return 0;
  const [least, most] = [numberAt(group, 'minReplicas') ?? 0, numberAt(group, 'maxReplicas') ?? Infinity];
  const asked = replicaCount(group.replicas, least);
  return times(
    asked === undefined ? undefined : Math.max(0, least, Math.min(asked, most)),
    // Zero is what a client that does not know the field leaves; the replicas are still wanted.
    replicaCount(group.numOfHosts || undefined),
  );
}

export function clusterRoles(job: JsonObject, spec: Path): Role[] {
  if (!at(job, ...spec)) return [];
  const onDemand = at(job, ...spec, 'enableInTreeAutoscaling') === true;
  const workers = itemsAt(job, ...spec, 'workerGroupSpecs').map(({ item, path }) => ({
    ...{ name: stringAt(item, 'groupName') ?? '', template: [...path, 'template'] },
    ...{ replicas: workerCount(item), onDemand, isDispensable: true },
    ...(item.numOfHosts === 0 && { zeroFactor: [...path, 'numOfHosts'] }),
  }));
  return [{ name: HEAD, template: [...spec, 'headGroupSpec', 'template'], replicas: 1 }, ...workers];
}

function roleOf(pod: JsonObject, roles: readonly Role[]): Role | undefined {
  const type = labelOf(pod, 'ray.io/node-type');
  if (type === undefined) return roles.findLast(({ name }) => name === SUBMITTER);
  if (type === 'head') return roles.find(({ name }) => name === HEAD);
  return type === 'worker' ? roles.slice(1).find(({ name }) => name === labelOf(pod, 'ray.io/group')) : undefined;
}

export function groupProblems(job: JsonObject, spec: Path): Problem[] {
  return itemsAt(job, ...spec, 'workerGroupSpecs')
    .filter(({ item }) => (numberAt(item, 'minReplicas') ?? 0) > (numberAt(item, 'maxReplicas') ?? Infinity))
    .map(({ path }) => ({
      path: [...path, 'minReplicas'],
      summary: 'minReplicas is above maxReplicas.',
      remedy: 'Lower minReplicas, or raise maxReplicas.',
    }));
}

export const ownName = (job: JsonObject, what: string, maxLength: number): Problem[] =>
  nameProblems(job, [{ what, name: String, startsWithLetter: true, maxLength }]);

const commandLine = (field: string): Overwrite => ({
  path: ['spec', 'containers', 0, field],
  explains({ pod, actualPath, wanted }) {
    const line = stringsAt(pod, ...actualPath.slice(0, 3), 'args').join(' ');
    return /\bray (start|job)\b/.test(line) && stringsAt(wanted).every((word) => line.includes(word));
  },
  does: 'runs it in a shell, together with its own ray command',
});

const OVERWRITES: Overwrite[] = [
  commandLine('command'),
  commandLine('args'),
  ...reservedKeys('labels', ['ray.io/cluster', 'ray.io/group', 'ray.io/node-type']),
  {
    path: ['spec', 'containers', 0, 'args'],
    roles: [SUBMITTER],
    explains: ({ job, role }) => stringsAt(job, ...role.template, 'spec', 'containers', 0, 'command').length === 0,
    does: 'gives a submitter without a command its own, and replaces the args',
    instead: 'Put the arguments in spec.entrypoint, or set command as well as args.',
  },
  {
    path: ['spec', 'restartPolicy'],
    roles: [HEAD],
    explains: ({ job, actual }) => actual === 'Never' && at(job, 'spec', 'submissionMode') === 'SidecarMode',
    does: 'never restarts a head that holds the submitter',
    instead: 'Remove the restartPolicy, and set spec.backoffLimit for retries.',
  },
  {
    path: ['spec', 'restartPolicy'],
    explains: ({ job, role, actual }) =>
      actual === 'Never' &&
      CLUSTER_SPECS.some((spec) => at(job, ...spec, 'enableInTreeAutoscaling')) &&
      role.name !== SUBMITTER,
    does: 'never restarts the pods of an autoscaled cluster',
    instead: 'Remove the restartPolicy.',
  },
  {
    path: ['metadata', 'labels', '*'],
    explains: ({ job, role, path, actual }) =>
      actual !== undefined && actual === at(job, ...role.template.slice(0, -1), 'labels', path[2] ?? ''),
    does: "puts the group's labels over the template's",
    instead: 'Set the label in {role}.labels alone.',
  },
];

/** https://github.com/ray-project/kuberay/blob/master/ray-operator/controllers/ray/common/pod.go */
function suppliedVolumes(job: JsonObject): string[] {
  const has = (...path: Path): boolean => CLUSTER_SPECS.some((spec) => at(job, ...spec, ...path));
  return [
    ...['shared-mem', 'ray-logs'],
    ...(has('authOptions', 'enableK8sTokenAuth') ? ['ray-token'] : []),
    ...(has('tlsOptions', 'enabled') ? ['ray-tls'] : []),
    ...(has('gcsFaultToleranceOptions', 'storage') ? ['gcs-storage'] : []),
  ];
}

const rebuildsOrNot: EditRule = ({ job }) =>
  at(job, 'spec', 'upgradeStrategy', 'type') === 'Recreate' ? 'restart' : 'new-pods';

export const clusterProfile: OperatorProfile = {
  operator: 'KubeRay',
  version: 'v1',
  decoding: {
    type: RAY_CLUSTER_TYPE,
    crdRules: { ...RAY_RULES, Spec: requires('headGroupSpec') },
    // https://github.com/ray-project/kuberay/pull/2087
    crdDefaults: [
      { path: ['spec', 'workerGroupSpecs', 0, 'numOfHosts'], since: [1, 1], otherwise: 'may create no worker pods' },
    ],
    scope: 'list',
    kubernetesTypes: { oldest: 23, newest: 36 },
    validate: (job) => [...ownName(job, 'RayCluster', 53), ...groupProblems(job, ['spec'])],
  },
  detection: {
    labels: { job: 'ray.io/cluster', role: 'ray.io/group' },
    imagePattern: /kuberay[/-]operator/,
    excludes: (operator, job) =>
      unwatchedNamespace(job, '--watch-namespace', operator.values('watch-namespace').slice(-1)),
  },
  pods: {
    workloads: ['Job'],
    peers: () => ({ needs: 'leader', leaders: [HEAD] }),
    roleOf,
    suppliedVolumes,
    overwrites: OVERWRITES,
    creates: ['Service', 'ServiceAccount', 'Role', 'RoleBinding', 'Secret', 'Ingress'],
    roles: (job) => clusterRoles(job, ['spec']),
  },
  status: {
    isManagedElsewhere: isManagedBy('ray.io/kuberay-operator'),
    rejectionReasons: /^FailedToCreate|^Invalid\w+(Spec|Metadata)$/,
    finalizers: { 'ray.io/gcs-ft-redis-cleanup-finalizer': "runs a Job that removes the cluster's data from Redis" },
    state(job, pods) {
      const state = stringAt(job, 'status', 'state');
      if (state === 'suspended' || at(job, 'spec', 'suspend') === true) return 'Suspended';
      if (state === 'ready' || trueCondition(job, 'HeadPodReady')) return 'Running';
      // `failed` is not final: the operator keeps trying.
      return pods.length > 0 ? 'Created' : 'Pending';
    },
  },
  editing: {
    templates: rebuildsOrNot,
    fields: {
      '/spec/suspend': suspends,
      '/spec/headGroupSpec/rayStartParams': rebuildsOrNot,
      '/spec/workerGroupSpecs/*/rayStartParams': rebuildsOrNot,
    },
    suspend: ['spec', 'suspend'],
  },
};

export const rayKind = (kind: string, profile: OperatorProfile): JobKind => ({
  ...{ kind, group: 'ray.io', plural: `${kind.toLowerCase()}s` },
  profiles: [
    profile,
    variant(profile, { version: 'v1alpha1', decoding: { kubernetesTypes: { oldest: 19, newest: 36 }, crdRules: {} } }),
  ],
});

export const rayCluster = rayKind('RayCluster', clusterProfile);

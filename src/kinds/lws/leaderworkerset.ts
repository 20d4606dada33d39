// A StatefulSet makes the leaders, and each leader owns a StatefulSet of workers: https://lws.sigs.k8s.io/docs/concepts/
import { itemsAt } from '../../base/json/path.ts';
import { at, type JsonObject, numberAt, stringAt } from '../../base/json/value.ts';
import { resourceType } from '../../decode/types.ts';
import { annotationOf, labelOf, nameOf } from '../../kube/metadata.ts';
import { phaseOf } from '../../kube/pods.ts';
import { scalesByIndex } from '../editing.ts';
import type { JobKind, OperatorProfile, Overwrite, Problem, Role } from '../kind.ts';
import { oneOf, requires } from '../shared/crd-rules.ts';
import { lastIndex, MAX_STATEFUL_SET_NAME, nameProblems } from '../shared/names.ts';
import { reservedKeys } from '../shared/overwrites.ts';
import { replicaCount, times } from '../shared/templates.ts';

const PREFIX = 'leaderworkerset.sigs.k8s.io';
const GROUP = ['spec', 'leaderWorkerTemplate'];
const [LEADER, WORKER] = ['leader', 'worker'];

const groupsOf = (job: JsonObject): number | undefined => replicaCount(at(job, 'spec', 'replicas'));
const sizeOf = (job: JsonObject): number | undefined => replicaCount(at(job, ...GROUP, 'size'));

/** Without a template of their own, the leaders are workers like the others. */
function roles(job: JsonObject): Role[] {
  const [groups, size] = [groupsOf(job), sizeOf(job)];
  const worker = { name: WORKER, template: [...GROUP, 'workerTemplate'] };
  if (!at(job, ...GROUP)) return [];
  if (!at(job, ...GROUP, 'leaderTemplate')) return [{ ...worker, replicas: times(groups, size) }];
  const staged =
    at(job, 'spec', 'startupPolicy') === 'LeaderReady' || !!annotationOf(job, `${PREFIX}/exclusive-topology`);
  return [
    { name: LEADER, template: [...GROUP, 'leaderTemplate'], replicas: groups },
    { ...worker, replicas: times(groups, size && size - 1), staged },
  ];
}

/** https://github.com/kubernetes-sigs/lws/blob/v0.10.0/pkg/webhooks/leaderworkerset_webhook.go */
function validate(job: JsonObject, all: readonly Role[]): Problem[] {
  const size = sizeOf(job);
  const subGroupPath = [...GROUP, 'subGroupPolicy', 'subGroupSize'];
  const subGroup = numberAt(job, ...subGroupPath);
  const workers = (own: string): string => (size === 1 ? own : `${own}-${lastIndex(groupsOf(job))}`);
  const problems = [
    size === 0 && {
      path: [...GROUP, 'size'],
      summary: 'A group has at least its leader, so size may not be 0.',
      remedy: 'Set size to the number of pods in each group, the leader included.',
    },
    !!size &&
      subGroup !== undefined &&
      !(subGroup <= size && (size % subGroup === 0 || (size - 1) % subGroup === 0)) && {
        path: subGroupPath,
        summary: `A group of ${size} cannot be split into subgroups of ${subGroup}.`,
        remedy: 'Use a subGroupSize that divides size, or size less one.',
      },
    ...all.map(({ template }) => {
      const path = [...template, 'spec', 'restartPolicy'];
      return (
        ['Never', 'OnFailure'].includes(stringAt(job, ...path) ?? '') && {
          path,
          summary: "The API server rejects a StatefulSet whose pods' restartPolicy is not Always.",
          remedy: 'Remove it. spec.leaderWorkerTemplate.restartPolicy says what happens to a group when a pod fails.',
          despitePods: true,
          fix: { path, value: 'Always' },
        }
      );
    }),
  ];
  return [
    ...nameProblems(job, [
      { what: 'StatefulSet', name: workers, maxLength: MAX_STATEFUL_SET_NAME, despitePods: true },
      { what: 'Service', name: String, startsWithLetter: true },
    ]),
    ...problems.filter((problem) => problem !== false),
  ];
}

const claimsOf = (job: JsonObject): string[] =>
  itemsAt(job, ...GROUP, 'volumeClaimTemplates').map(({ item }) => nameOf(item));

const OVERWRITES: Overwrite[] = [
  ...['hostname', 'subdomain'].map((field): Overwrite => ({
    path: ['spec', field],
    explains: ({ actual }) => actual !== undefined,
    does: 'gives each pod the DNS name of its place in its group',
    instead: `Remove the ${field}.`,
  })),
  {
    path: ['spec', 'volumes'],
    explains: ({ job, role, path }) =>
      claimsOf(job).includes(stringAt(job, ...role.template, ...path.slice(0, 3), 'name') ?? ''),
    does: 'replaces a volume with the claim of the same name in volumeClaimTemplates',
    instead: 'Remove the volume.',
  },
  ...reservedKeys(
    'labels',
    ['name', 'group-index', 'worker-index'].map((key) => `${PREFIX}/${key}`),
  ),
];

const controller: OperatorProfile = {
  operator: 'the LeaderWorkerSet controller',
  version: 'v1',
  decoding: {
    type: resourceType({
      Spec: {
        replicas: 'int32',
        startupPolicy: 'string',
        leaderWorkerTemplate: 'Group',
        rolloutStrategy: 'Rollout',
        networkConfig: 'Network',
      },
      Group: {
        'leaderTemplate workerTemplate': 'PodTemplateSpec',
        size: 'int32',
        restartPolicy: 'string',
        subGroupPolicy: 'SubGroups',
        volumeClaimTemplates: '[]PersistentVolumeClaim',
        persistentVolumeClaimRetentionPolicy: 'Retention',
      },
      SubGroups: { subGroupPolicyType: 'string', subGroupSize: 'int32' },
      Retention: { 'whenDeleted whenScaled': 'string' },
      Rollout: { type: 'string', rollingUpdateConfiguration: 'RollingUpdate' },
      RollingUpdate: { partition: 'int32', 'maxUnavailable maxSurge': 'intOrString' },
      Network: { subdomainPolicy: 'string' },
      Status: {
        conditions: '[]Condition',
        'replicas readyReplicas updatedReplicas': 'int32',
        hpaPodSelector: 'string',
        observedGeneration: 'int64',
      },
    }),
    crdRules: {
      Spec: requires('leaderWorkerTemplate'),
      Group: requires('workerTemplate'),
      'Spec.startupPolicy': oneOf('LeaderCreated LeaderReady'),
      'Group.restartPolicy': oneOf('Default RecreateGroupOnPodRestart RecreateGroupAfterStart None'),
      'SubGroups.subGroupPolicyType': oneOf('LeaderWorker LeaderExcluded'),
      'Rollout.type': oneOf('RollingUpdate'),
      'Network.subdomainPolicy': oneOf('Shared UniquePerReplica'),
    },
    scope: 'list',
    kubernetesTypes: { oldest: 29, newest: 36 },
    validate,
  },
  detection: { labels: { job: `${PREFIX}/name` }, imagePattern: /\/lws([:@]|$)/ },
  pods: {
    workloads: ['StatefulSet'],
    creates: ['Service', 'ControllerRevision', 'PodGroup'],
    roles,
    roleOf: (pod, all) => (labelOf(pod, `${PREFIX}/worker-index`) === '0' ? all[0] : all.at(-1)),
    peers: () => ({ needs: 'leader', leaders: [LEADER] }),
    suppliedVolumes: claimsOf,
    overwrites: OVERWRITES,
  },
  status: {
    restartEventReason: 'RecreateGroup',
    state(job, pods) {
      if (pods.some((pod) => phaseOf(pod) === 'Running')) return 'Running';
      if (groupsOf(job) === 0) return 'Suspended';
      return pods.length > 0 ? 'Created' : 'Pending';
    },
  },
  editing: {
    templates: 'rollout',
    fields: {
      '/spec/replicas': scalesByIndex((pod) => labelOf(pod, `${PREFIX}/group-index`)),
      '/spec/leaderWorkerTemplate': 'rollout',
      '/spec/networkConfig': 'rollout',
    },
    suspendCommand: ({ name, namespace }, verb) => [
      ...['kubectl', 'scale', `leaderworkerset/${name}`, `--replicas=${verb === 'suspend' ? '0' : 'GROUPS'}`],
      ...(namespace ? ['-n', namespace] : []),
    ],
    keepsRelinkedPods: true,
    hasFixedPodNames: true,
  },
};

export const leaderWorkerSet: JobKind = {
  kind: 'LeaderWorkerSet',
  group: 'leaderworkerset.x-k8s.io',
  plural: 'leaderworkersets',
  shortNames: ['lws'],
  profiles: [controller],
};

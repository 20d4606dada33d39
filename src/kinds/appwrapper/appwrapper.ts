// https://project-codeflare.github.io/appwrapper/arch-controller/
import { withValue } from '../../base/json/changes.ts';
import { itemsAt } from '../../base/json/path.ts';
import { at, type JsonObject, numberAt, stringAt } from '../../base/json/value.ts';
import { kubernetesType, resourceType, withTypeAt, type GoType } from '../../decode/types.ts';
import { trueCondition } from '../../kube/conditions.ts';
import { annotationOf, kindOf, nameOf } from '../../kube/metadata.ts';
import { likeliestRole } from '../any-kind.ts';
import { isManagedBy } from '../batch/job.ts';
import { suspends } from '../editing.ts';
import type { Complaint, JobKind, JobState, OperatorProfile, Role } from '../kind.ts';
import { requires } from '../shared/crd-rules.ts';
import { withoutKeys } from '../shared/metadata-keys.ts';
import { componentsOf, type Component } from './components.ts';

const GROUP = 'workload.codeflare.dev';
const SETTING = `${GROUP}.appwrapper`;

const TYPE = resourceType({
  Spec: { components: '[]Component', suspend: 'bool', managedBy: 'string' },
  Component: { annotations: 'map[]string', podSets: '[]PodSet', podSetInfos: '[]PodSetInfo', template: 'map[]any' },
  PodSet: { replicas: 'int32', path: 'string', annotations: 'map[]string' },
  PodSetInfo: {
    'annotations labels nodeSelector': 'map[]string',
    tolerations: '[]Toleration',
    schedulingGates: '[]PodSchedulingGate',
  },
  Status: { phase: 'string', resettingCount: 'int32', conditions: '[]Condition', componentStatus: '[]Created' },
  Created: { 'name kind apiVersion': 'string', podSets: '[]PodSet', conditions: '[]Condition' },
});

const typeWith = (components: readonly Component[]): GoType =>
  components
    .flatMap(({ raw, roles }) => roles.map(({ template }) => ({ template, isPod: kindOf(raw) === 'Pod' })))
    .reduce(
      (type, { template, isPod }) => withTypeAt(type, template, kubernetesType(isPod ? 'Pod' : 'PodTemplateSpec')),
      TYPE,
    );

const STATES = new Map<string | undefined, JobState>([
  ['Resuming', 'Created'],
  ['Running', 'Running'],
  ['Resetting', 'Restarting'],
  ['Suspending', 'Suspended'],
  ['Succeeded', 'Succeeded'],
  ['Failed', 'Failed'],
]);

function unhealthyMessage(job: JsonObject): string | undefined {
  const condition = trueCondition(job, 'Unhealthy');
  if (!condition) return undefined;
  return [stringAt(condition, 'reason'), stringAt(condition, 'message')].filter(Boolean).join(': ');
}

function complaints(job: JsonObject): Complaint[] {
  const said = unhealthyMessage(job);
  const summary =
    'The AppWrapper is Unhealthy. Its controller deletes all its pods, and starts it again while retries are left.';
  const remedy = "Read the logs of its failed pods before they are deleted, and the AppWrapper's events.";
  return said === undefined ? [] : [{ reason: 'Unhealthy', summary, said, remedy }];
}

/** Pods are named after the object that makes them. */
function roleOf(pod: JsonObject, roles: readonly Role[], job: JsonObject): Role | undefined {
  const named = roles.filter(({ name }) => `${nameOf(pod)}-`.startsWith(`${name}-`));
  const longest = Math.max(...named.map(({ name }) => name.length));
  return likeliestRole(pod, longest > 0 ? named.filter(({ name }) => name.length === longest) : roles, job) ?? named[0];
}

/** The original may still hold the names of its jobs and workloads, and Kueue fills in podSetInfos on admission. */
function forCopy(job: JsonObject, components: readonly Component[]): JsonObject {
  const renamed = components
    .filter(({ raw, job: inner, roles }) => nameOf(raw) && (inner ?? roles.length > 0))
    .reduce((copy, { path, raw }) => {
      const nameless = withValue(copy, [...path, 'metadata', 'name'], undefined);
      return withValue(nameless, [...path, 'metadata', 'generateName'], `${nameOf(raw)}-`);
    }, job);
  return itemsAt(job, 'spec', 'components').reduce(
    (copy, { path }) => withValue(copy, [...path, 'podSetInfos'], undefined),
    withoutKeys(renamed, [], (key) => key.startsWith(`${GROUP}/user`)),
  );
}

/** `kinds` are those of the jobs that it may hold. */
export function appWrapperOf(kinds: readonly JobKind[]): JobKind {
  const inside = (job: JsonObject): Component[] => componentsOf(job, kinds);
  const controller: OperatorProfile = {
    operator: 'the AppWrapper controller',
    version: 'v1beta2',
    decoding: {
      type: TYPE,
      typeOf: (job) => typeWith(inside(job)),
      embeds: ['spec', 'components', '*', 'template'],
      crdRules: { Spec: requires('components'), Component: requires('template'), PodSet: requires('path') },
      scope: 'list',
      kubernetesTypes: { oldest: 29, newest: 36 },
      validate: (job) => inside(job).flatMap((component) => component.job?.problems() ?? []),
    },
    detection: { labels: { job: `${GROUP}/appwrapper` }, imagePattern: /\/appwrapper([:@]|$)|codeflare-operator/ },
    pods: {
      workloads: ['Deployment', 'ReplicaSet', 'StatefulSet'],
      nests: 'any',
      creates: ['Service', 'ConfigMap'],
      roles: (job) => inside(job).flatMap((component) => component.job?.roles() ?? component.roles),
      roleOf,
      suppliedVolumes: (job) => inside(job).flatMap((component) => component.job?.suppliedVolumes() ?? []),
      overwrites: [],
    },
    status: {
      // It passes through Suspended on its way to start.
      state: (job) =>
        STATES.get(stringAt(job, 'status', 'phase')) ?? (at(job, 'spec', 'suspend') === true ? 'Suspended' : 'Pending'),
      message: unhealthyMessage,
      complaints,
      explainFailure: (job) =>
        at(trueCondition(job, 'Unhealthy'), 'reason') === 'CreateFailed'
          ? { summary: 'One of the objects that it holds could not be created.', outlook: 'change' }
          : undefined,
      keepPods: () =>
        `The annotation ${SETTING}/deletionOnFailureGracePeriodDuration keeps the pods of a failed AppWrapper for a while.`,
      retries: (job) => ({
        count: numberAt(job, 'status', 'resettingCount') ?? 0,
        limit: Number(annotationOf(job, `${SETTING}/retryLimit`)) || undefined,
      }),
      isManagedElsewhere: isManagedBy(`${GROUP}/appwrapper-controller`),
      finalizers: { [`${GROUP}/finalizer`]: 'deletes the objects that the AppWrapper holds' },
    },
    editing: {
      templates: 'ignored',
      hasImmutableTemplates: true,
      fields: { '/spec/suspend': suspends, '/spec/components': 'ignored' },
      suspend: ['spec', 'suspend'],
      forCopy: (job) => forCopy(job, inside(job)),
      finalizerStopsPods: true,
    },
  };
  return { kind: 'AppWrapper', group: GROUP, plural: 'appwrappers', shortNames: ['aw'], profiles: [controller] };
}

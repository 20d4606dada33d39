import { resourceType } from '../decode/types.ts';
import { numberAt } from '../json/value.ts';
import { annotationOf } from '../objects/metadata.ts';
import { isPodReady } from '../objects/pods.ts';
import type { JobKind, OperatorProfile } from './kind.ts';
import { KUBEFLOW } from './kubeflow.ts';
import { nameProblems } from './names.ts';

/** A StatefulSet labels its pods with its name and a hash, in 63 characters. */
const LONGEST_STATEFUL_SET = 52;

const controller: OperatorProfile = {
  operator: 'notebook-controller',
  version: 'v1',
  type: resourceType({
    Spec: { template: 'Template' },
    // The pod's labels and annotations come from the Notebook's own.
    Template: { spec: 'PodSpec' },
    Status: { conditions: '[]NotebookCondition', readyReplicas: 'int32', containerState: 'ContainerState' },
    NotebookCondition: { 'type status reason message': 'string', 'lastProbeTime lastTransitionTime': 'time' },
  }),
  decoding: 'list',
  kubernetesTypes: { oldest: 12, newest: 23 },
  labels: { job: 'notebook-name' },
  program: /notebook-controller/,
  workloads: ['StatefulSet'],
  creates: ['Service', 'VirtualService'],
  onEdit: 'restart',
  roles: () => [{ name: 'notebook', template: ['spec', 'template'], replicas: 1 }],
  validate: (job) =>
    nameProblems(job, [
      { what: 'StatefulSet', name: String, longest: LONGEST_STATEFUL_SET },
      { what: 'Service', name: String, startsWithLetter: true, despitePods: true },
    ]),
  state(job, pods) {
    if (annotationOf(job, 'kubeflow-resource-stopped') !== undefined) return 'Suspended';
    if (numberAt(job, 'status', 'readyReplicas') || pods.some(isPodReady)) return 'Running';
    return pods.length > 0 ? 'Created' : 'Pending';
  },
  overwrites: [],
};

export const notebook: JobKind = {
  kind: 'Notebook',
  group: KUBEFLOW,
  plural: 'notebooks',
  profiles: [controller, { ...controller, version: 'v1beta1' }, { ...controller, version: 'v1alpha1' }],
};

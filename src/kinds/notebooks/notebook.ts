import { at, deepEqual, numberAt, type JsonObject } from '../../base/json/value.ts';
import { resourceType } from '../../decode/types.ts';
import { annotationOf } from '../../kube/metadata.ts';
import { isPodReady } from '../../kube/pods.ts';
import type { JobKind, OperatorProfile, Problem } from '../kind.ts';
import { KUBEFLOW } from '../kubeflow/training-job.ts';
import { MAX_STATEFUL_SET_NAME, nameProblems } from '../shared/names.ts';

/** The controller fills in missing ports, but takes the first item of an empty list. */
function emptyPorts(job: JsonObject): Problem[] {
  const path = ['spec', 'template', 'spec', 'containers', 0, 'ports'];
  if (!deepEqual(at(job, ...path), [])) return [];
  return [
    {
      path,
      summary: 'An empty list of ports crashes notebook-controller, for every Notebook in every namespace.',
      remedy: "Remove ports, or list the notebook's port.",
      despitePods: true,
      fix: { path, value: [{ name: 'notebook-port', containerPort: 8888, protocol: 'TCP' }] },
    },
  ];
}

const controller: OperatorProfile = {
  operator: 'notebook-controller',
  version: 'v1',
  decoding: {
    crdRules: {},
    type: resourceType({
      Spec: { template: 'Template' },
      // The pod's labels and annotations come from the Notebook's own.
      Template: { spec: 'PodSpec' },
      Status: { conditions: '[]NotebookCondition', readyReplicas: 'int32', containerState: 'ContainerState' },
      NotebookCondition: { 'type status reason message': 'string', 'lastProbeTime lastTransitionTime': 'time' },
    }),
    scope: 'list',
    kubernetesTypes: { oldest: 12, newest: 23 },
    validate: (job) => [
      ...emptyPorts(job),
      ...nameProblems(job, [
        { what: 'StatefulSet', name: String, maxLength: MAX_STATEFUL_SET_NAME },
        { what: 'Service', name: String, startsWithLetter: true, despitePods: true },
      ]),
    ],
  },
  detection: { labels: { job: 'notebook-name' }, imagePattern: /notebook-controller/ },
  pods: {
    workloads: ['StatefulSet'],
    creates: ['Service', 'VirtualService'],
    roles: () => [{ name: 'notebook', template: ['spec', 'template'], replicas: 1 }],
    overwrites: [],
  },
  status: {
    state(job, pods) {
      if (annotationOf(job, 'kubeflow-resource-stopped') !== undefined) return 'Suspended';
      if (numberAt(job, 'status', 'readyReplicas') || pods.some(isPodReady)) return 'Running';
      return pods.length > 0 ? 'Created' : 'Pending';
    },
  },
  editing: {
    templates: 'restart',
    fields: {
      '/metadata/annotations/kubeflow-resource-stopped': ({ value }) =>
        value === undefined ? 'not-in-pods' : 'suspend',
      // Which of them the controller copies to the pod depends on its release.
      '/metadata': 'unknown',
    },
    pause: () => ({ path: ['metadata', 'annotations', 'kubeflow-resource-stopped'], value: 'true' }),
  },
};

export const notebook: JobKind = {
  kind: 'Notebook',
  group: KUBEFLOW,
  plural: 'notebooks',
  profiles: [controller, { ...controller, version: 'v1beta1' }, { ...controller, version: 'v1alpha1' }],
};

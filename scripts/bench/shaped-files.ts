// Small files in shapes that can make work grow faster than the input.
const CREATED = '2026-01-01T00:00:00Z';
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const listOf = (items) => JSON.stringify({ apiVersion: 'v1', items, kind: 'List' });
const metadataOf = (name) => ({ name, namespace: 'team-a', uid: `uid-${name}`, creationTimestamp: CREATED });

const specOf = ({ env = [{ name: 'DEBUG', value: '1' }], memory = '1Gi' }) => ({
  containers: [
    { name: 'tensorflow', image: 'example.com/train:1', env, resources: { limits: { memory, 'nvidia.com/gpu': '1' } } },
  ],
});

const jobOf = (name, spec, replicas = 1) => ({
  ...{ apiVersion: 'kubeflow.org/v1', kind: 'TFJob', metadata: metadataOf(name) },
  spec: { tfReplicaSpecs: { Worker: { replicas, template: { spec } } } },
});

function withPods(name, spec, replicas, pod) {
  const job = jobOf(name, spec, replicas);
  const labels = { 'training.kubeflow.org/job-name': name, 'training.kubeflow.org/replica-type': 'worker' };
  const ownerReferences = [
    { apiVersion: job.apiVersion, kind: job.kind, name, uid: job.metadata.uid, controller: true },
  ];
  return [
    { ...job, status: { conditions: [{ type: 'Running', status: 'True', lastTransitionTime: CREATED }] } },
    ...times(replicas, (index) => ({
      ...{ apiVersion: 'v1', kind: 'Pod', spec: { ...spec, nodeName: pod.nodeName }, status: pod.status },
      metadata: { ...metadataOf(`${name}-worker-${index}`), labels, ownerReferences },
    })),
  ];
}

const UNSCHEDULED = {
  type: 'PodScheduled',
  status: 'False',
  reason: 'Unschedulable',
  message: '0/1 nodes are available',
};
const CRASHING = {
  ...{ name: 'tensorflow', restartCount: 9, state: { waiting: { reason: 'CrashLoopBackOff' } } },
  lastState: { terminated: { exitCode: 1, reason: 'Error' } },
};

/** Every other job stops the operator, and the rest wait for it. */
export const halfBroken = (jobs) =>
  listOf(
    times(jobs, (index) => jobOf(`j${index}`, specOf({ env: [{ name: 'DEBUG', value: index % 2 ? true : '1' }] }))),
  );

/** A waiting job for every five nodes. No two jobs ask for the same memory, and no two nodes offer the same. */
export const waitingAmongNodes = (nodes) =>
  listOf([
    ...times(nodes, (index) => ({
      ...{ apiVersion: 'v1', kind: 'Node', metadata: { name: `n${index}` } },
      status: { allocatable: { cpu: '64', memory: `${2 ** 29 - index}Ki`, 'nvidia.com/gpu': '8', pods: '110' } },
    })),
    ...times(nodes / 5, (index) =>
      withPods(`j${index}`, specOf({ memory: `${1000 + index}Mi` }), 2, {
        status: { phase: 'Pending', conditions: [UNSCHEDULED] },
      }),
    ).flat(),
  ]);

export const crashingPods = (pods) =>
  listOf(
    withPods('j', specOf({}), pods, { nodeName: 'n0', status: { phase: 'Running', containerStatuses: [CRASHING] } }),
  );

export const faultsInOneJob = (faults) =>
  listOf([jobOf('j', specOf({ env: times(faults, (index) => ({ name: `V${index}`, value: index })) }))]);

/** Each with one unquoted boolean. */
export const manyDocuments = (documents) =>
  times(
    documents,
    (index) => `apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: j${index}, namespace: a}
spec:
  tfReplicaSpecs:
    Worker:
      replicas: 1
      template:
        spec:
          containers:
          - name: tensorflow
            image: example.com/train:1
            env:
            - {name: DEBUG, value: true}
`,
  ).join('---\n');

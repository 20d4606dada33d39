import { findingsOf, NOW } from '../support/analyse.ts';
import {
  casePath,
  CASES,
  container,
  ownerReference,
  RUNNING,
  tfJob,
  WORKER_TEMPLATE,
  workerPod,
} from '../support/fixtures.ts';
import { mljobJson } from '../support/run.ts';

const POD = `${WORKER_TEMPLATE}/spec`;
const minutesAgo = (minutes) => new Date(NOW - minutes * 60_000).toISOString();
const digest = async (objects) => (await findingsOf(objects)).map(({ rule, severity, path }) => [rule, severity, path]);
const main = (fields = {}) => ({ containers: [container('tensorflow', fields)] });
const gpus = (amount) => main({ resources: { limits: { 'nvidia.com/gpu': amount } } });

function stored(spec = {}, { name = 'job', replicas = 1, status = RUNNING, metadata = {} } = {}) {
  return {
    ...tfJob(name, { spec, replicas, metadata: { uid: name, creationTimestamp: minutesAgo(60), ...metadata } }),
    status,
  };
}

function podsOf(job, statusOf) {
  return Array.from({ length: job.spec.tfReplicaSpecs.Worker.replicas }, (_, index) => {
    const pod = workerPod(job, index);
    return {
      ...pod,
      metadata: { ...pod.metadata, uid: pod.metadata.name, creationTimestamp: minutesAgo(59) },
      status: statusOf(index),
    };
  });
}

test.each(CASES.filter((entry) => ['invalid', 'stuck', 'runtime', 'orphan'].includes(entry.class)))(
  'case $id is $class',
  async (entry) => {
    const { findings } = await mljobJson(['doctor', '-f', casePath(entry.id)]);
    expect(findings).toMatchObject([{ category: entry.class, ...(entry.path && { path: entry.path }) }]);
    expect(`${findings[0].object.kind}/${findings[0].object.name}`).toBe(entry.object);
  },
);

describe('invalid-template', () => {
  const mount = (name, mountPath = '/data') => ({ name, mountPath });
  const volumes = [{ name: 'data', emptyDir: {} }];

  test.each([
    [
      'a GPU request without a limit',
      main({ resources: { requests: { 'nvidia.com/gpu': 1 } } }),
      '/containers/0/resources/requests/nvidia.com~1gpu',
    ],
    ['half a GPU', gpus(0.5), '/containers/0/resources/limits/nvidia.com~1gpu'],
    [
      'a request above its limit',
      main({ resources: { requests: { cpu: 2 }, limits: { cpu: '1500m' } } }),
      '/containers/0/resources/requests/cpu',
    ],
    ['a mount without a volume', main({ volumeMounts: [mount('dta')] }), '/containers/0/volumeMounts/0/name'],
    [
      'two mounts at one path',
      { ...main({ volumeMounts: [mount('data'), mount('data')] }), volumes },
      '/containers/0/volumeMounts/1/mountPath',
    ],
    ['two containers of one name', { initContainers: [container('tensorflow')] }, '/initContainers/0/name'],
    ['no image', main({ image: '' }), '/containers/0/image'],
    ['no containers', { containers: [] }, '/containers'],
  ])('%s', async (_, spec, path) => {
    expect(await digest([tfJob('job', { spec })])).toEqual([['invalid-template', 'error', POD + path]]);
  });

  test('a role that has pods has shown that something completes its template', async () => {
    const job = stored(main({ volumeMounts: [mount('injected')] }));
    expect(await digest([job, ...podsOf(job, () => ({ phase: 'Running' }))])).toEqual([]);
  });

  test('a misspelt key is the finding, not what it leaves missing', async () => {
    const job = tfJob('job', { spec: { ...main({ volumeMounts: [mount('data')] }), volumse: volumes } });
    expect(await digest([job])).toEqual([['unknown-field', 'error', `${POD}/volumse`]]);
  });
});

describe('unschedulable', () => {
  const pending =
    (message = '0/2 nodes are available: 2 Insufficient nvidia.com/gpu.') =>
    () => ({
      phase: 'Pending',
      conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }],
    });
  const node = (name, amount, { labels = {}, taints = [] } = {}) => ({
    ...{ apiVersion: 'v1', kind: 'Node', metadata: { name, labels }, spec: { taints } },
    status: { allocatable: { cpu: '8', 'nvidia.com/gpu': String(amount) } },
  });
  const reserved = { taints: [{ key: 'team', value: 'vision', effect: 'NoSchedule' }] };
  const inZone = (operator) => ({
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'zone', operator, values: ['a'] }] }],
      },
    },
  });
  const verdict = async (spec, nodes, replicas = 1, extra = () => []) => {
    const job = stored(spec, { replicas });
    const pods = podsOf(job, pending());
    return (await findingsOf([job, ...pods, ...nodes, ...extra(pods)])).map(
      ({ severity, message }) => `${severity}: ${message}`,
    );
  };

  test.each([
    ['busy nodes', gpus(2), [node('a', 4)], 2, /^info: .*large enough, but busy/],
    [
      'no node is large enough',
      gpus(8),
      [node('a', 4), node('b', 4)],
      1,
      /^warning: The job needs 1 pod of 8 GPUs; none fits/,
    ],
    ['room for some', gpus(3), [node('a', 4), node('b', 5)], 3, /needs 3 pods of 3 GPUs; only 2 fit on today's nodes/],
    ['a taint', gpus(1), [node('a', 4, reserved), node('cpu', 0)], 1, /taint team=vision:NoSchedule/],
    [
      'a tolerated taint',
      { ...gpus(1), tolerations: [{ key: 'team', operator: 'Exists' }] },
      [node('a', 4, reserved)],
      1,
      /^info/,
    ],
    [
      'a cordon, which passes',
      gpus(1),
      [node('a', 4, { taints: [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }] })],
      1,
      /^info/,
    ],
    [
      'a selector',
      { nodeSelector: { zone: 'b' } },
      [node('a', 4, { labels: { zone: 'a' } })],
      1,
      /No node has the label zone=b/,
    ],
    [
      'an affinity that no node meets',
      { affinity: inZone('NotIn') },
      [node('a', 4, { labels: { zone: 'a' } })],
      1,
      /required node affinity/,
    ],
    ['an affinity that one meets', { affinity: inZone('In') }, [node('a', 4, { labels: { zone: 'a' } })], 1, /^info/],
    ['no nodes in the dump', gpus(1), [], 1, /cannot be told whether it will ever fit/],
  ])('%s', async (_, spec, nodes, replicas, expected) => {
    expect(await verdict(spec, nodes, replicas)).toEqual([expect.stringMatching(expected)]);
  });

  test('an autoscaler that is adding a node makes it a note', async () => {
    const event = ([pod]) => [
      {
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { name: 'e' },
        reason: 'TriggeredScaleUp',
        involvedObject: { uid: pod.metadata.uid },
      },
    ];
    expect(await verdict(gpus(8), [node('a', 0)], 1, event)).toEqual([expect.stringMatching(/^info: .*autoscaler/)]);
  });
});

describe('queued', () => {
  const job = stored(
    {},
    {
      status: { conditions: [{ type: 'Suspended', status: 'True' }] },
      metadata: { labels: { 'kueue.x-k8s.io/queue-name': 'q' } },
    },
  );
  const kueue = (kind, name, fields = {}, metadata = {}) => ({
    ...{ apiVersion: 'kueue.x-k8s.io/v1beta2', kind, metadata: { name, namespace: 'default', ...metadata }, ...fields },
  });

  test.each([
    ["couldn't assign flavors to pod set worker: insufficient unused quota for cpu in flavor a, 2 more needed", 'info'],
    ['insufficient quota for cpu in flavor a, request > maximum capacity (9 > 4)', 'error'],
    [
      'insufficient quota for cpu in flavor a, request > maximum capacity (9 > 4), insufficient unused quota for cpu in flavor b',
      'info',
    ],
    ['ClusterQueue shared is inactive', 'warning'],
  ])('%s gives %s', async (message, severity) => {
    const status = { conditions: [{ type: 'QuotaReserved', status: 'False', message }] };
    const workload = kueue('Workload', 'w', { status }, { ownerReferences: [ownerReference(job)] });
    expect(await digest([job, workload, kueue('LocalQueue', 'q')])).toEqual([['queued', severity, null]]);
  });

  test('a suspended job is no finding', async () => {
    expect(await digest([stored({}, { status: job.status })])).toEqual([]);
  });
});

describe('running badly', () => {
  const FAILED = { conditions: [{ type: 'Failed', status: 'True' }] };
  const ended = (exitCode, minutes, more = {}) => ({
    terminated: { exitCode, finishedAt: minutesAgo(minutes), ...more },
  });
  const status = (phase, fields) => ({ phase, containerStatuses: [{ name: 'tensorflow', ...fields }] });

  test('names the replica that failed first, and its limit', async () => {
    const job = stored(main({ resources: { limits: { memory: '1Gi' } } }), { replicas: 3, status: FAILED });
    const pods = podsOf(job, (index) =>
      status('Failed', { state: index === 2 ? ended(137, 10, { reason: 'OOMKilled' }) : ended(1, 9) }),
    );
    expect(await findingsOf([job, ...pods])).toMatchObject([
      {
        severity: 'error',
        path: `${POD}/containers/0/resources/limits/memory`,
        message: expect.stringMatching(/pod job-worker-2 was killed.*job-worker-0 and job-worker-1 followed/),
      },
    ]);
  });

  test.each([
    [
      'a crash loop',
      RUNNING,
      status('Running', { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: ended(1, 1) }),
      [['replica-failed', 'error']],
    ],
    ['an exit that was retried', RUNNING, status('Running', { state: { running: {} }, lastState: ended(1, 1) }), []],
    [
      'a kill that was survived',
      RUNNING,
      status('Running', { state: { running: {} }, lastState: ended(137, 1, { reason: 'OOMKilled' }) }),
      [['replica-failed', 'warning']],
    ],
    [
      'an eviction',
      FAILED,
      { phase: 'Failed', reason: 'Evicted', message: 'The node was low on memory.' },
      [['replica-failed', 'error']],
    ],
    ['SIGBUS', FAILED, status('Failed', { state: ended(135, 1) }), [['shared-memory', 'error']]],
    [
      'a busy registry',
      RUNNING,
      status('Pending', { state: { waiting: { reason: 'ErrImagePull', message: 'toomanyrequests' } } }),
      [['image-pull', 'warning']],
    ],
  ])('%s', async (_, jobStatus, podStatus, expected) => {
    const job = stored({}, { status: jobStatus });
    expect((await digest([job, ...podsOf(job, () => podStatus)])).map((row) => row.slice(0, 2))).toEqual(expected);
  });

  test('a bus error is not blamed on /dev/shm when that is mounted', async () => {
    const spec = {
      ...main({ volumeMounts: [{ name: 'shm', mountPath: '/dev/shm' }] }),
      volumes: [{ name: 'shm', emptyDir: {} }],
    };
    const job = stored(spec, { status: FAILED });
    expect(await digest([job, ...podsOf(job, () => status('Failed', { state: ended(135, 1) }))])).toEqual([
      ['replica-failed', 'warning', null],
    ]);
  });

  test('one image that cannot be pulled is one finding, for every job and pod', async () => {
    const jobs = ['a', 'b', 'c'].map((name) => stored({}, { name, replicas: 2 }));
    const pods = jobs.flatMap((job) =>
      podsOf(job, () => status('Pending', { state: { waiting: { reason: 'ImagePullBackOff' } } })),
    );
    expect(await findingsOf([...jobs, ...pods])).toMatchObject([
      { rule: 'image-pull', object: { name: 'a' }, affected: [{ name: 'b' }, { name: 'c' }] },
    ]);
  });
});

describe('operator-down', () => {
  const waiting = stored({}, { status: {} });
  const deployment = (name, replicas, status = {}) => ({
    ...{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, namespace: 'kubeflow' }, status },
    spec: { replicas, template: { spec: { containers: [{ name: 'main', image: `example.com/${name}:v1` }] } } },
  });
  const crashing = {
    ...{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'training-operator-1', namespace: 'kubeflow' } },
    status: { containerStatuses: [{ restartCount: 7, state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
  };

  test('is the one finding for the jobs that wait', async () => {
    expect(await findingsOf([waiting, deployment('training-operator', 1), crashing])).toMatchObject([
      {
        rule: 'operator-down',
        severity: 'error',
        message: expect.stringContaining('7 restarts'),
        affected: [{ name: 'job' }],
      },
    ]);
  });

  test('an old operator that is scaled to zero beside a running one is no fault', async () => {
    const running = deployment('training-operator', 1, { availableReplicas: 1 });
    expect(await digest([waiting, deployment('tf-operator', 0), running])).toEqual([
      ['untouched-job', 'warning', null],
    ]);
  });

  test('a crash loop behind an undecodable job is blamed on the job', async () => {
    const blocker = stored(main({ args: [1] }), { name: 'bad', status: {} });
    expect(
      (await digest([waiting, blocker, deployment('training-operator', 1), crashing])).map(([rule]) => rule),
    ).toEqual(['undecodable-value']);
  });
});

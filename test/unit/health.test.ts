// OK needs proof: a job is healthy only if it has what it should have by now.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { recording } from '../../scripts/harness/fixtures.ts';
import { allPodsOf } from '../../src/inventory/job.ts';
import { diagnose } from '../../src/rules/engine/diagnose.ts';
import { summariseJobs } from '../../src/services/job-summary.ts';
import { contextOf, findingsOf, NOW } from '../support/analyse.ts';
import { HEALTHY } from '../support/expected.ts';
import { mljob, mljobJson } from '../support/in-process.ts';

const minutesAgo = (minutes) => new Date(NOW - minutes * 60_000).toISOString();
const fault = (name) => readFileSync(`test/fixtures/faults/${name}`, 'utf8');

async function rowsOf(objects) {
  const context = contextOf(objects);
  return summariseJobs(context.inventory, (await diagnose(context)).findings);
}

const containers = [{ name: 'pytorch', image: 'example.com/trainer:1.0' }];
const template = { spec: { restartPolicy: 'Never', containers } };
const metadataOf = (name, minutes = 60) => ({
  name,
  namespace: 'a',
  uid: name,
  creationTimestamp: minutesAgo(minutes),
});
const pytorch = (replicas, spec = {}, minutes = 60) => ({
  apiVersion: 'kubeflow.org/v1',
  kind: 'PyTorchJob',
  metadata: metadataOf('train', minutes),
  spec: { pytorchReplicaSpecs: { Worker: { replicas, restartPolicy: 'Never', template } }, ...spec },
  status: { conditions: [{ type: 'Running', status: 'True' }] },
});
const batch = (spec, status) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: metadataOf('train'),
  spec: { template, ...spec },
  status,
});
const pod = (index, { phase = 'Running', ready = phase === 'Running', minutes = 60 } = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { ...metadataOf(`train-worker-${index}`, minutes), ownerReferences: [{ name: 'train', uid: 'train' }] },
  spec: { ...template.spec, nodeName: 'node-1' },
  status: { phase, conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }] },
});
const warning = (uid, reason, minutes, count) => ({
  apiVersion: 'v1',
  kind: 'Event',
  metadata: { name: reason, namespace: 'a' },
  involvedObject: { kind: 'Pod', name: uid, uid },
  ...{ type: 'Warning', reason, message: 'something odd', count, lastTimestamp: minutesAgo(minutes) },
});

test.each([
  ['every pod ready', [pytorch(2), pod(0), pod(1)], 'healthy', undefined],
  ['a worker that has succeeded', [pytorch(2), pod(0), pod(1, { phase: 'Succeeded' })], 'healthy', undefined],
  ['a pod missing', [pytorch(2), pod(0)], 'warning', '1 of 2 Worker pods ready'],
  ['a pod not ready', [pytorch(2), pod(0), pod(1, { ready: false })], 'warning', '1 of 2 Worker pods ready'],
  [
    'a pod missing, just created',
    [pytorch(2, {}, 1), pod(0, { minutes: 1 })],
    'unknown',
    'Unknown: starting, 1 of 2 Worker pods ready',
  ],
  [
    'an elastic job at its minimum',
    [pytorch(2, { elasticPolicy: { minReplicas: 1, maxReplicas: 2 } }), pod(0)],
    'unknown',
    '1 of 2 Worker pods ready',
  ],
  ['every pod succeeded', [pytorch(1), pod(0, { phase: 'Succeeded' })], 'warning', 'Not marked complete'],
  ['no pods in the files', [pytorch(1)], 'unknown', 'Unknown: no pods in the files'],
  [
    'the last completion running',
    [batch({ parallelism: 4, completions: 9 }, { succeeded: 8 }), pod(0)],
    'healthy',
    undefined,
  ],
  [
    'finished pods that hide a shortfall',
    [batch({ parallelism: 2, completions: 9 }, { succeeded: 1 }), pod(0), pod(1, { phase: 'Succeeded' })],
    'warning',
    '1 of 2 job pods ready',
  ],
])('a job with %s', async (_what, objects, health, reason) => {
  expect(await rowsOf(objects)).toMatchObject([{ health, reason }]);
});

test.each([
  ['repeated', warning('train-worker-0', 'Odd', 1, 9), ['warning']],
  ['seen once', warning('train-worker-0', 'Odd', 1, 1), ['info']],
  ['about the job', warning('train', 'Odd', 1, 9), ['warning']],
  ['old', warning('train-worker-0', 'Odd', 30, 9), []],
  ['harmless', warning('train-worker-0', 'DNSConfigForming', 1, 9), []],
  ['Normal', { ...warning('train-worker-0', 'Odd', 1, 9), type: 'Normal' }, []],
])('an event that is %s', async (_what, event, severities) => {
  const findings = await findingsOf([pytorch(1), pod(0), event]);
  expect(findings).toMatchObject(severities.map((severity) => ({ rule: 'warning-event', severity })));
});

test('an event from before the pod became ready is over', async () => {
  const recovered = pod(0);
  recovered.status.conditions[0].lastTransitionTime = minutesAgo(2);
  expect(await findingsOf([pytorch(1), recovered, warning('train-worker-0', 'Odd', 3, 9)])).toEqual([]);
});

test('a shortfall quotes the latest event, in one finding', async () => {
  const findings = await findingsOf([pytorch(1), pod(0, { ready: false }), warning('train-worker-0', 'Odd', 1, 9)]);
  expect(findings).toMatchObject([{ rule: 'pods-not-ready', evidence: [expect.stringContaining('something odd')] }]);
});

test.each([
  ['running-no-pods.json', { health: 'warning' }],
  ['running-with-dead-pod.yaml', { health: expect.stringMatching(/warning|error/) }],
  ['jobs-without-pods.yaml', { health: 'unknown', pods: { ready: null } }],
  ['unscheduled-gpus.yaml', { gpus: 8, gpusHeld: 0 }],
])('list of %s', async (name, row) => {
  expect((await mljobJson(['list', '-f', '-'], { input: fault(name) })).jobs).toMatchObject([row]);
});

test('doctor does not say "no problems" of a job that it could not judge', async () => {
  const { output } = await mljob(['doctor', '-f', '-'], { input: fault('jobs-without-pods.yaml') });
  expect(output).not.toContain('no problems found');
  expect(output).toContain('the health of PyTorchJob a/train: no pods in the files');
});

const BREAKAGES = {
  'removes a pod': (objects, victim) => objects.filter((object) => object !== victim),
  'fails a pod': (objects, victim) => ((victim.status.phase = 'Failed'), objects),
  'fails a container'(objects, victim) {
    victim.status.containerStatuses.at(-1).state = { terminated: { exitCode: 1 } };
    return objects;
  },
  'makes a pod unready'(objects, victim) {
    victim.status.conditions.find(({ type }) => type === 'Ready').status = 'False';
    return objects;
  },
  'loses a node'(objects, victim) {
    victim.spec.nodeName = 'lost';
    const status = { conditions: [{ type: 'Ready', status: 'Unknown' }] };
    return [...objects, { apiVersion: 'v1', kind: 'Node', metadata: { name: 'lost' }, status }];
  },
};

test.each(HEALTHY)('no broken job of $name is OK', async ({ name }) => {
  const objects = recording(name);
  const cases = (await rowsOf(objects))
    .filter(({ health }) => health === 'healthy')
    .flatMap(({ job }) => allPodsOf(job).map((victim) => ({ job: job.ref.uid, pod: victim.metadata.uid })));
  expect(cases).not.toEqual([]);
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...cases), fc.constantFrom(...Object.keys(BREAKAGES)), async (target, how) => {
      const copy = structuredClone(objects);
      const rows = await rowsOf(
        BREAKAGES[how](
          copy,
          copy.find(({ metadata }) => metadata.uid === target.pod),
        ),
      );
      expect(rows.find(({ job }) => job.ref.uid === target.job).health).not.toBe('healthy');
    }),
    { seed: 14, numRuns: 25 },
  );
});

test('doctor tells the owner of a new job when to look again', async () => {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [pytorch(2, {}, 1), pod(0, { minutes: 1 })] });
  const { output } = await mljob(['doctor', '-f', '-', '--now', minutesAgo(0)], { input });
  expect(output.replace(/\s+/g, ' ')).toContain('that is judged after 5m, so check again');
});

const FAILED = { conditions: [{ type: 'Failed', status: 'True' }] };

test.each([
  ['PyTorchJob', { ...pytorch(2), status: FAILED }, true],
  ['Job that was retried', batch({}, FAILED), false],
])('only a pod with peers may be a victim: a %s', async (_, job, isGuess) => {
  const pods = [0, 1].map((index) => {
    const failed = pod(index, { phase: 'Failed' });
    const state = { terminated: { exitCode: 1, finishedAt: minutesAgo(20 - index) } };
    return { ...failed, status: { ...failed.status, containerStatuses: [{ name: 'pytorch', state }] } };
  });
  const [{ reason }] = await rowsOf([job, ...pods]);
  expect(reason).toMatch(isGuess ? /^Exit 1: \S+, maybe a victim$/ : /^Exit 1: \S+$/);
});

// LeaderWorkerSet, RayService, AppWrapper and Apache's SparkApplication.
import { container, recording } from '../../scripts/harness/fixtures.ts';
import { mljob, mljobJson } from '../support/in-process.ts';
import { apacheSpark } from '../support/kind-samples.ts';

const [RECORDED_AT, LATER] = ['2026-12-31T13:16:57Z', '2026-12-31T14:00:00Z'];
const run = (items, command, now = RECORDED_AT) =>
  mljobJson([command, '-f', '-', '--now', now], { input: JSON.stringify({ kind: 'List', items }) });
const briefly = ({ findings }) => findings.map(({ severity, rule, path }) => [severity, rule, path]);

describe('a LeaderWorkerSet', () => {
  test('whose group is recreated over and over is reported, with the pod that fails', async () => {
    const { findings } = await run(recording('looping-lws-v0.10.0'), 'doctor');
    expect(findings).toMatchObject([{ rule: 'job-restarting', message: expect.stringContaining('looping-0-1') }]);
  });

  test('that lacks a worker is not healthy', async () => {
    const objects = recording('healthy-lws-v0.10.0').filter(({ metadata }) => metadata.name !== 'rich-1-1');
    expect((await run(objects, 'list')).jobs[0]).toMatchObject({ health: 'warning', pods: { ready: 3, desired: 4 } });
  });

  const workerTemplate = { spec: { containers: [container('main')] } };
  test("may declare the volumes that GKE's injected sidecar mounts", async () => {
    const volumes = ['gke-gcsfuse-cache', 'scratch'].map((name) => ({ name, emptyDir: {} }));
    const spec = { leaderWorkerTemplate: { workerTemplate: { spec: { ...workerTemplate.spec, volumes } } } };
    const job = { apiVersion: 'leaderworkerset.x-k8s.io/v1', kind: 'LeaderWorkerSet', metadata: { name: 'a' }, spec };
    expect(briefly(await run([job], 'doctor'))).toEqual([
      ['info', 'unmounted-volume', expect.stringMatching(/volumes\/1$/)],
    ]);
  });

  test.each([
    [{ size: 0 }, 'size'],
    [{ size: 8, subGroupPolicy: { subGroupSize: 3 } }, 'subGroupPolicy/subGroupSize'],
    [
      { workerTemplate: { spec: { ...workerTemplate.spec, restartPolicy: 'Never' } } },
      'workerTemplate/spec/restartPolicy',
    ],
  ])('with %j is invalid', async (group, field) => {
    const spec = { leaderWorkerTemplate: { workerTemplate, ...group } };
    const job = { apiVersion: 'leaderworkerset.x-k8s.io/v1', kind: 'LeaderWorkerSet', metadata: { name: 'a' }, spec };
    expect(briefly(await run([job], 'doctor'))).toEqual([
      ['error', 'invalid-job', `/spec/leaderWorkerTemplate/${field}`],
    ]);
  });
});

describe('a RayService whose pods are ready', () => {
  function withStatus(status) {
    const objects = recording('rayservice-kuberay-v1.7.0');
    objects.find(({ kind }) => kind === 'RayService').status = status;
    return objects;
  }
  const ready = (status) => ({ conditions: [{ type: 'Ready', status, lastTransitionTime: RECORDED_AT }] });
  const applications = (status) => ({ applicationStatuses: { chat: { status, message: 'out of replicas' } } });

  test.each([
    ['serves', { ...ready('True'), activeServiceStatus: applications('RUNNING') }, 'healthy'],
    ['serves under an old operator', { serviceStatus: 'Running' }, 'healthy'],
    ['never gets ready', ready('False'), 'warning'],
    ['has an unhealthy application', { ...ready('True'), activeServiceStatus: applications('UNHEALTHY') }, 'warning'],
    ['fails to upgrade', { ...ready('True'), pendingServiceStatus: applications('DEPLOY_FAILED') }, 'error'],
  ])('and that %s', async (_what, status, health) => {
    expect((await run(withStatus(status), 'list', LATER)).jobs).toMatchObject([
      { health, gpus: 1, pods: { ready: 2, desired: 2 }, children: [{ object: { kind: 'RayCluster' } }] },
    ]);
  });
});

describe('an AppWrapper', () => {
  const wrapper = () => recording('appwrapper-v1.2').find(({ kind }) => kind === 'AppWrapper');
  const manifest = ({ apiVersion, kind, spec }) => ({ apiVersion, kind, metadata: { name: 'a' }, spec });

  test('counts the pods of its job, Deployment and Pod once', async () => {
    expect((await run(recording('appwrapper-v1.2'), 'list')).jobs).toMatchObject([
      { health: 'healthy', gpus: 2, pods: { ready: 4, desired: 4 }, children: [{ object: { kind: 'Job' } }] },
    ]);
  });

  test('has each object that it holds checked as its own kind, and stops no operator', async () => {
    const job = manifest(wrapper());
    const [batch, deployment, pod] = job.spec.components.map(({ template }) => template);
    batch.spec.parallelism = '2';
    deployment.spec.template.spec.containers[0].args = [1];
    pod.spec.hostNetwork = 'true';
    const { findings } = await run([job], 'doctor');
    expect(findings.map(({ path, impact }) => [path.replace('/spec/components/', ''), impact ?? null])).toEqual([
      ['0/template/spec/parallelism', null],
      ['1/template/spec/template/spec/containers/0/args/0', null],
      ['2/template/spec/hostNetwork', null],
    ]);
  });

  test('has a misspelt key reported once, and not again in the job that it made', async () => {
    const objects = recording('appwrapper-v1.2');
    objects.find(({ kind }) => kind === 'AppWrapper').spec.components[0].template.spec.backofLimit = 1;
    expect(briefly(await run(objects, 'doctor'))).toEqual([
      ['error', 'unknown-field', '/spec/components/0/template/spec/backofLimit'],
    ]);
  });

  test('is judged by the path that it gives for the pods of an unknown kind', async () => {
    const pods = { spec: { containers: [container('main', { resources: { limits: { 'nvidia.com/gpu': 2 } } })] } };
    const template = {
      apiVersion: 'example.com/v1',
      kind: 'Farm',
      metadata: { name: 'a' },
      spec: { pools: [{ pods }] },
    };
    const podSets = [{ replicas: 3, path: 'template.spec.pools[0].pods' }];
    const job = manifest({ ...wrapper(), spec: { components: [{ template, podSets }] } });
    expect((await run([job], 'list')).jobs).toMatchObject([{ gpus: 6 }]);
  });

  test.each([
    ['Running', 'reported-unhealthy'],
    ['Failed', 'job-failed'],
  ])('that is %s and Unhealthy says why', async (phase, rule) => {
    const objects = recording('appwrapper-v1.2');
    const conditions = [{ type: 'Unhealthy', status: 'True', reason: 'MissingComponent', message: 'Only found 2' }];
    Object.assign(objects.find(({ kind }) => kind === 'AppWrapper').status, { phase, conditions });
    const { findings } = await run(objects, 'doctor');
    expect(findings).toContainEqual(
      expect.objectContaining({ rule, message: expect.stringContaining('Only found 2') }),
    );
  });
});

describe("Apache's SparkApplication", () => {
  function after(...summaries) {
    const [job] = apacheSpark();
    const states = summaries.map((currentStateSummary) => ({ currentStateSummary, message: 'because' }));
    // The keys are numbers as text, and 10 comes after 9.
    const stateTransitionHistory = Object.fromEntries(states.map((state, index) => [index + 9, state]));
    return { ...job, status: { currentState: states.at(-1), stateTransitionHistory } };
  }

  test('has what its templates and sparkConf ask for', async () => {
    expect((await run(apacheSpark(), 'list')).jobs).toMatchObject([
      { state: 'Running', health: 'healthy', gpus: 2, pods: { ready: 2, desired: 2 } },
    ]);
    expect((await run(apacheSpark(), 'diff-pods')).differences).toEqual([]);
    const objects = apacheSpark();
    delete objects[2].spec.containers[0].env;
    expect((await run(objects, 'diff-pods')).differences).toMatchObject([
      { path: expect.stringContaining('/spec/executorSpec/podTemplateSpec/spec/containers/0/env') },
    ]);
  });

  test.each([
    [['RunningHealthy', 'Succeeded', 'ResourceReleased'], 'Succeeded'],
    [['RunningHealthy', 'Failed', 'ResourceReleased'], 'Failed'],
    [['DriverEvicted', 'TerminatedWithoutReleaseResources'], 'Failed'],
    [['Failed', 'ScheduledToRestart'], 'Restarting'],
    [['Submitted'], 'Pending'],
  ])('after %j is %s', async (summaries, state) => {
    expect((await run([after(...summaries)], 'list')).jobs).toMatchObject([{ state }]);
  });

  test('that timed out names the setting', async () => {
    const { findings } = await run([after('DriverStartTimedOut', 'ResourceReleased')], 'doctor');
    expect(findings).toMatchObject([{ rule: 'job-failed', path: expect.stringMatching(/driverStartTimeoutMillis$/) }]);
  });

  test("leaves the bare name to Kubeflow's where one kind must be meant", async () => {
    const groupOf = async (word) => /spark[\w.]+\.(io|org)/.exec((await mljob(['guard', word])).stdout)[0];
    expect(await groupOf('sparkapplication')).toMatch(/sparkoperator\.k8s\.io$/);
    expect(await groupOf('sparkapplication.spark.apache.org')).toMatch(/spark\.apache\.org$/);
  });
});

// Every command on every kind. Bad jobs are stored under open CRDs, which are then upgraded to the operators' own.
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { upgradeCrd } from '../../scripts/harness/crds.ts';
import { container, hasUpstreamCrds, recording } from '../../scripts/harness/fixtures.ts';
import { ensureNamespace, podsIn, replay } from '../../scripts/harness/replay.ts';
import { mljob, mljobJson } from '../../scripts/harness/run.ts';
import { waitFor } from '../../scripts/harness/wait.ts';
import { toPointer } from '../../src/base/json/path.ts';
import { at } from '../../src/base/json/value.ts';
import { KINDS } from '../../src/kinds/registry.ts';
import { bestCrdOf, MPI_OPERATOR_CRDS, OPEN_CRDS, openCrdOf, OTHER_CRDS, UNDESCRIBED } from '../support/kind-crds.ts';
import { family, MPI_OPERATOR_SAMPLE, SAMPLES, sparkFamily, undescribedFamily } from '../support/kind-samples.ts';
import { pathsIn, replaceAt } from '../support/mutate.ts';
import { collectorCaughtUp } from '../support/repairs.ts';

if (!hasUpstreamCrds) test.skip("the CRDs are upgraded to the operators' own", () => {});

let plane, api;

function describeSample(sample) {
  const [job] = sample();
  const [group] = job.apiVersion.split('/');
  const isEnvValue = (path) => path[0] === 'spec' && path.at(-3) === 'env' && path.at(-1) === 'value';
  // The server lets no bad batch Job in.
  const path = group === 'batch' ? undefined : (pathsIn(job).find(isEnvValue) ?? ['spec', 'timeout']);
  return { sample, path, id: `${job.kind.toLowerCase()}.${group}` };
}

function inNamespace(namespace, env = {}) {
  const options = { kubeconfig: plane.kubeconfig, env: { XDG_STATE_HOME: `${plane.directory}/${namespace}`, ...env } };
  return {
    run: (...args) => mljob([...args, '-n', namespace], options),
    undo: () => mljob(['undo', '--yes'], options),
    json: (...args) => mljobJson([...args, '-n', namespace], options),
  };
}

const stored = new Map();

/** Two copies with a number for a string: one to fix, and one to quarantine. */
async function storeBadJobs({ sample, path, id }) {
  for (const purpose of ['fix', 'hold']) {
    const namespace = `${purpose}-${id.replaceAll('.', '-')}`;
    const [job, ...owned] = sample();
    for (const { metadata } of owned) delete metadata.finalizers;
    if (!job.metadata.namespace) job.metadata.name = namespace;
    const [created] = await replay(api, [path ? replaceAt(job, path, 7) : job, ...owned], () => namespace);
    const target = `${id}/${job.metadata.name}`;
    stored.set(`${purpose} ${id}`, { job: created, target, namespace, ...inNamespace(namespace) });
  }
}

function withPlane(crds, samples) {
  beforeAll(async () => {
    ({ api } = plane = await startControlPlane({ crds: crds.map(openCrdOf) }));
    await Promise.all(samples.map(storeBadJobs));
    for (const crd of crds) await upgradeCrd(api, bestCrdOf(crd));
  });
  afterAll(() => plane?.stop());
}

async function succeeds(result) {
  const { status, output } = await result;
  expect([status, status === 0 ? '' : output]).toEqual([0, '']);
}

const podUids = async (namespace) => (await podsIn(api, namespace)).map(({ metadata }) => metadata.uid).sort();

/** No operator runs here to take its finalizer away. */
async function finalize(job) {
  if (!job.metadata.finalizers) return;
  expect((await api.read(job)).metadata).toMatchObject({
    deletionTimestamp: expect.any(String),
    finalizers: job.metadata.finalizers,
  });
  await api.patch(job, { metadata: { finalizers: null } });
}

async function findsAndFixes({ id, path }) {
  const { job, target, run, json } = stored.get(`fix ${id}`);
  const undecodable = async () =>
    (await json('doctor', target, '--only', 'undecodable')).findings.map((finding) => [finding.severity, finding.path]);
  expect(await undecodable()).toEqual(path ? [['error', toPointer(path)]] : []);

  const changed = path ?? ['spec', job.kind === 'Job' ? 'backoffLimit' : 'failedJobsHistoryLimit'];
  const fix = ['fix', target, '--yes', ...(path ? [] : ['--set', `${toPointer(changed)}=7`])];
  // These CRDs lock the field.
  if (hasUpstreamCrds && id.startsWith('trainjob')) {
    expect(await run(...fix)).toMatchObject({ status: 1, stderr: expect.stringContaining('--recreate') });
    fix.push('--recreate');
  }
  await succeeds(run(...fix));
  expect(at(await api.read(job), ...changed)).toBe(path ? '7' : 7);
  expect(await undecodable()).toEqual([]);
}

async function holdsAndBringsBack({ id, path, sample }) {
  const { job, target, namespace, run, json, undo } = stored.get(`hold ${id}`);
  const pods = await podUids(namespace);
  expect(pods).toHaveLength(sample().filter(({ kind }) => kind === 'Pod').length);
  const existing = KINDS.some(({ kind, makes }) => makes && kind === job.kind) ? null : pods.length;
  expect((await json('list', target)).jobs).toMatchObject([
    { object: { uid: job.metadata.uid }, pods: { existing }, ...(path && { health: 'error' }) },
  ]);
  const diff = await json('diff-pods', target);
  expect(diff.jobs.reduce((total, entry) => total + entry.pods, 0)).toBe(pods.length);

  await succeeds(run('quarantine', target, '--yes'));
  await finalize(job);
  await collectorCaughtUp(api);
  expect([await api.read(job), await podUids(namespace)]).toEqual([undefined, pods]);
  await succeeds(run('restore', target, '--fix', '--yes'));
  await collectorCaughtUp(api);
  const restored = await api.read(job);
  expect([path && at(restored, ...path), await podUids(namespace)]).toEqual([path && '7', pods]);

  // The pods go with the job only if it owns them again.
  await succeeds(run('delete', target, '--yes'));
  await finalize(restored);
  await waitFor(
    'the job and its pods to go',
    async () => !(await api.read(job)) && (await podUids(namespace)).every((uid) => !pods.includes(uid)),
    20_000,
  );
  await succeeds(undo());
  // The server labels a batch Job's template anew.
  const kept = job.kind !== 'Job' || path ? ['spec'] : ['spec', 'template', 'spec'];
  expect(at(await api.read(job), ...kept)).toEqual(at(restored, ...kept));
}

describe('with all the operators', () => {
  const samples = SAMPLES.map(describeSample);
  withPlane([...OTHER_CRDS, ...OPEN_CRDS], samples);

  test('every kind has a sample', () => {
    expect(samples.map(({ id }) => id)).toEqual(
      expect.arrayContaining(KINDS.map(({ kind, group }) => `${kind.toLowerCase()}.${group}`)),
    );
  });

  test('a CRD that no module describes is a job once --kind or the config file names it', async () => {
    await replay(api, undescribedFamily(), () => 'generic');
    const row = { object: { kind: 'ServingGroup', name: 'rich' }, pods: { existing: 4 }, gpus: 4 };
    expect((await inNamespace('generic').json('list')).jobs.filter(({ object }) => object.namespace)).toEqual([]);
    expect((await inNamespace('generic').json('list', '--kind', UNDESCRIBED)).jobs).toMatchObject([row]);
    const config = plane.write('config.yaml', `version: 1\nkinds: [${UNDESCRIBED}, absent.example.com]\n`);
    const configured = inNamespace('generic', { KUBECTL_MLJOB_CONFIG: config });
    expect((await configured.json('list', 'rich')).jobs).toMatchObject([row]);
    expect(await configured.json('diff-pods', 'rich')).toMatchObject({ differences: [], jobs: [{ pods: 4 }] });
  });

  test('a nested job is shown once, under its owner', async () => {
    await replay(api, family('healthy-katib-v0.19.0', 'Experiment', 'file'), () => 'nested');
    await replay(api, family('healthy-kuberay-v1.7.0', 'RayJob', 'plain'), () => 'nested');
    await replay(api, family('healthy-trainer-v2.3.0', 'TrainJob', 'mpi'), () => 'nested');
    const { stdout } = await inNamespace('nested').run('list', '--no-headers');
    const kinds = stdout.match(/^\S+/gm).filter((kind) => !kind.startsWith('Cluster'));
    expect(kinds).toEqual(['Experiment', '└─Trial', '└──Job', 'RayJob', '└─RayCluster', 'TrainJob', '└─JobSet']);
    expect((await inNamespace('nested').json('list', 'jobset')).jobs).toMatchObject([{ object: { name: 'mpi' } }]);
  });

  test("`jobs` is Volcano's and the batch Job, and a name that both have needs the group", async () => {
    await replay(api, family('healthy-volcano-v1.15.1', 'Job', 'plain'), () => 'plural');
    const spec = { template: { spec: { restartPolicy: 'Never', containers: [container('main')] } } };
    await api.create({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'plain', namespace: 'plural' }, spec });
    const { run, json } = inNamespace('plural');
    const groupsOf = async (word) => (await json('list', word)).jobs.map(({ object }) => object.apiVersion).sort();
    const [volcano, builtIn] = ['batch.volcano.sh/v1alpha1', 'batch/v1'];
    expect(await Promise.all(['jobs', 'vcjob', 'jobs.batch.volcano.sh', 'jobs.batch'].map(groupsOf))).toEqual([
      [volcano, builtIn],
      [volcano],
      [volcano],
      [builtIn],
    ]);
    expect(await run('delete', 'job/plain', '--yes')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/(?=.*job\.batch\/plain)(?=.*job\.batch\.volcano\.sh\/plain)/s),
    });
  });

  test("a TrainJob's overrides that reach no container of its runtime are errors", async () => {
    const runtime = recording('healthy-trainer-v2.3.0').find(({ kind }) => kind === 'ClusterTrainingRuntime');
    runtime.metadata.name = 'misnamed';
    runtime.spec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0].name = 'trainer';
    const spec = { runtimeRef: { name: 'misnamed' }, trainer: { image: 'example.com/mine', numNodes: 2 } };
    const metadata = { name: 'lost', namespace: 'overrides' };
    await replay(api, [runtime]);
    await ensureNamespace(api, metadata.namespace);
    await api.create({ apiVersion: runtime.apiVersion, kind: 'TrainJob', metadata, spec });
    const { findings } = await inNamespace('overrides').json('doctor', 'lost', '--only', 'dropped');
    expect(findings).toMatchObject([
      { severity: 'error', path: '/spec/trainer/image', message: expect.stringContaining('no container named node') },
    ]);
  });

  test("Spark's pods are found without an owner, and the webhook is blamed", async () => {
    await replay(api, sparkFamily({ webhook: false }), () => 'no-webhook');
    const { differences } = await inNamespace('no-webhook').json('diff-pods', 'nightly-join');
    expect(differences.map(({ path, causeCode }) => [path, causeCode]).sort()).toEqual(
      ['driver/env', 'driver/tolerations/0', 'executor/env', 'executor/tolerations/0'].map((path) => [
        `/spec/${path}`,
        'webhook-skipped',
      ]),
    );
  });

  test.each(samples)('$id: doctor names the value, and fix mends it', findsAndFixes);
  test.each(samples)('$id: list, diff-pods, quarantine, restore, delete and undo', holdsAndBringsBack);
});

describe("with mpi-operator's CRD for the same name", () => {
  const samples = [describeSample(MPI_OPERATOR_SAMPLE)];
  withPlane(MPI_OPERATOR_CRDS, samples);

  test.each(samples)('$id: doctor names the value, and fix mends it', findsAndFixes);
  test.each(samples)('$id: list, diff-pods, quarantine, restore, delete and undo', holdsAndBringsBack);
});

import { readdirSync, statSync } from 'node:fs';
import { base64, freePorts, startControlPlane } from '../../scripts/harness/control-plane.ts';
import { openCrd } from '../../scripts/harness/crds.ts';
import { ownerReference, recording, RUNNING, tfJob } from '../../scripts/harness/fixtures.ts';
import { grant, markRunning, podsIn, replay } from '../../scripts/harness/replay.ts';
import { mljob } from '../../scripts/harness/run.ts';
import { waitFor } from '../../scripts/harness/wait.ts';
import { parseJson, stringifyJson } from '../../src/base/json/lossless.ts';
import { collectorCaughtUp, envValueOf, onJobs, scene } from '../support/repairs.ts';
import { breakConversion, startWebhook } from '../support/servers.ts';

const MARK = 'kubectl-mljob/quarantined-from';
const TF_CRD = openCrd('TFJob', ['v1beta2', 'v1', 'v1alpha1']);
let plane, api;
beforeAll(async () => ({ api } = plane = await startControlPlane({ crds: [TF_CRD, openCrd('MPIJob', ['v1alpha2'])] })));
afterAll(() => plane?.stop());

const OK = { status: 0, stderr: '' };
const refusal = (text) => ({ status: 1, stderr: expect.stringContaining(text) });

async function expectPodsKept({ livePods, podUids }, owner) {
  await collectorCaughtUp(api);
  const pods = (await livePods()).map(({ metadata }) => [
    metadata.uid,
    metadata.ownerReferences?.map(({ uid }) => uid),
    metadata.labels[MARK] !== undefined,
  ]);
  expect(pods).toEqual(podUids.map((uid) => [uid, owner && [owner.metadata.uid], !owner]));
}

test('quarantine, then a colleague’s restore --fix, loses nothing', async () => {
  const metadata = { labels: { team: 'vision' }, annotations: { note: '训练 👩‍🔧 \u2028' } };
  const stage = await scene(plane, {
    metadata,
    fields: { securityContext: { runAsUser: 9007199254740993n }, nonsense: { ['__proto__']: 'é' } },
  });
  const { job, namespace, run, json, live, secrets, stateHome } = stage;

  expect(await run('quarantine', 'train', '--yes')).toMatchObject({
    ...OK,
    stdout: expect.stringContaining('The job left 2 pods (holding 4 GPUs) running'),
  });
  expect(await live()).toBeUndefined();
  await expectPodsKept(stage);
  expect((await json('quarantine', '--list')).quarantined).toMatchObject([
    { object: { name: 'train' }, pods: 2, gpus: 4 },
  ]);
  expect((await json('list')).jobs).toMatchObject([{ object: { name: 'train' }, state: 'Quarantined', gpus: 4 }]);
  expect((await api.get(`/api/v1/namespaces/${namespace}/events`)).items).toMatchObject([
    { reason: 'Quarantined', message: expect.stringContaining('must be a string') },
  ]);
  const history = `${stateHome}/kubectl-mljob/history`;
  expect([history, `${history}/${readdirSync(history)[0]}`].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
  expect(await run('quarantine', 'train', '--yes')).toMatchObject({
    ...OK,
    stdout: expect.stringContaining('already in quarantine'),
  });

  const colleague = (...args) =>
    mljob([...args, '-n', namespace], { ...stage.options, env: { XDG_STATE_HOME: `${stateHome}-other` } });
  expect(await colleague('restore', 'train', '--yes')).toMatchObject(refusal('--fix'));
  expect(await colleague('restore', 'train', '--yes', '--fix')).toMatchObject(OK);
  const restored = await live();
  expect(stringifyJson(restored.spec)).toBe(stringifyJson(job.spec).replace('"value":true', '"value":"true"'));
  expect(stringifyJson(restored.spec)).toContain('9007199254740993');
  expect([restored.metadata.labels, restored.metadata.annotations, restored.status]).toEqual([
    metadata.labels,
    metadata.annotations,
    job.status,
  ]);
  await expectPodsKept(stage, restored);
  expect([await secrets(), (await json('quarantine', '--list')).quarantined]).toEqual([[], []]);
});

test.each([
  [
    ['quarantine', 'old'],
    ['restore', 'old'],
  ],
  [['delete', 'old'], ['undo']],
  [['resubmit', 'old']],
])('%j keeps a job in the API version that it was written in', async (...commands) => {
  const { namespace, run, json } = await scene(plane, { pods: 0, value: 'true' });
  const { template } = tfJob('old').spec.tfReplicaSpecs.Worker;
  const spec = { replicaSpecs: [{ tfReplicaType: 'MASTER', replicas: 1, template }] };
  await api.create({ apiVersion: 'kubeflow.org/v1alpha1', kind: 'TFJob', metadata: { name: 'old', namespace }, spec });
  for (const command of commands) expect((await run(...command, '--yes')).stderr).toBe('');
  const name = commands[0][0] === 'resubmit' ? 'old-retry1' : 'old';
  expect((await json('doctor', name)).findings).toEqual([]);
});

test('pods that a restored job takes over are stale, not at fault', async () => {
  const { run, json } = await scene(plane, { value: 1 });
  await run('quarantine', 'train', '--yes');
  await run('restore', 'train', '--fix', '--yes');
  expect(await json('diff-pods', 'train')).toMatchObject({ differences: [], notices: [{ causeCode: 'stale-pod' }] });
});

test('the pods of workloads are kept and counted too', async () => {
  const { namespace, run, json } = await scene(plane, { pods: 0, value: 'true' });
  const [job] = await replay(api, recording('control-mpi-v0.2.2'), () => namespace);
  const uids = async () => (await podsIn(api, namespace)).map(({ metadata }) => metadata.uid);
  const before = await uids();
  for (const pod of await podsIn(api, namespace)) await markRunning(api, pod);
  await run('quarantine', 'rich', '--yes');
  expect((await json('quarantine', '--list')).quarantined).toMatchObject([
    { pods: 3, gpus: 3, reason: 'no reason was given' },
  ]);
  await run('undo', '--yes');
  await collectorCaughtUp(api);
  const workers = await api.get(`/apis/apps/v1/namespaces/${namespace}/statefulsets/rich-worker`);
  expect([await uids(), workers.metadata.ownerReferences]).toEqual([before, [ownerReference(await api.read(job))]]);
});

test('behind a webhook that rejects every update, quarantine completes and keeps the pods', async () => {
  const stage = await scene(plane);
  const webhook = await startWebhook(plane, {
    ...onJobs(plane, stage.job, 'UPDATE'),
    review: () => ({ deny: 'cannot decode' }),
  });
  const result = await stage.run('quarantine', 'train', '--yes');
  await webhook.close();
  expect([result, await stage.live()]).toMatchObject([OK, undefined]);
  await expectPodsKept(stage);
});

test('if the children cannot be listed, a stuck delete is not forced', async () => {
  const stage = await scene(plane);
  await grant(api, 'bob', stage.namespace, [{ apiGroups: ['*'], resources: ['tfjobs', 'pods'], verbs: ['*'] }]);
  const webhook = await startWebhook(plane, { ...onJobs(plane, stage.job, 'UPDATE'), review: () => ({ deny: 'no' }) });
  const options = { ...stage.options, kubeconfig: plane.kubeconfigFor({ user: { token: plane.tokens.bob } }) };
  expect(await mljob(['quarantine', 'train', '--yes', '-n', stage.namespace], options)).toMatchObject(
    refusal('Service objects cannot be listed'),
  );
  expect((await stage.live()).metadata.finalizers).toEqual(['orphan']);
  const finished = await stage.run('quarantine', 'train', '--yes');
  await webhook.close();
  expect([finished, await stage.live()]).toMatchObject([OK, undefined]);
  await expectPodsKept(stage);
});

test('a webhook that rejects the delete is named, and nothing changes', async () => {
  const { job, run, live, secrets } = await scene(plane);
  const webhook = await startWebhook(plane, { ...onJobs(plane, job, 'DELETE'), review: () => ({ deny: 'protected' }) });
  const result = await run('quarantine', 'train', '--yes');
  await webhook.close();
  expect([result, await live(), await secrets()]).toMatchObject([refusal(webhook.name), job, []]);
});

test('a finalizer is left, and the job that it holds is made decodable', async () => {
  const stage = await scene(plane, { metadata: { finalizers: ['example.com/hold'] } });
  const { run, live } = stage;
  expect(await run('quarantine', 'train', '--yes')).toMatchObject({
    ...OK,
    stdout: expect.stringContaining('held by example.com/hold. The job decodes'),
  });
  expect(await run('restore', 'train', '--fix', '--yes')).toMatchObject(refusal('still terminating'));
  expect(await run('delete', 'train', '--remove-finalizers', '--yes')).toMatchObject({
    ...OK,
    stdout: expect.stringContaining('is skipped'),
  });
  await expectPodsKept(stage);
  expect(await run('restore', 'train', '--fix', '--yes')).toMatchObject(OK);
  expect((await live()).metadata).not.toHaveProperty('deletionTimestamp');
  await expectPodsKept(stage, await live());
});

test('without the right to create Secrets, the local archive serves', async () => {
  const kubeconfig = plane.kubeconfigFor({ user: { token: plane.tokens.alice } });
  const stage = await scene(plane, { kubeconfig });
  // The rights that the docs list for these two commands.
  await grant(api, 'alice', stage.namespace, [
    { apiGroups: ['kubeflow.org'], resources: ['tfjobs'], verbs: ['get', 'list', 'delete', 'create', 'patch'] },
    { apiGroups: [''], resources: ['pods', 'services'], verbs: ['get', 'list', 'patch'] },
  ]);
  expect(await stage.run('quarantine', 'train', '--yes')).toMatchObject({
    ...OK,
    stdout: expect.stringMatching(/only you can restore it.*Could not record an Event/s),
  });
  expect((await stage.json('list', 'tfjobs')).jobs).toMatchObject([{ state: 'Quarantined' }]);
  expect(await stage.run('restore', 'train', '--fix', '--yes')).toMatchObject(OK);
  await expectPodsKept(stage, await stage.live());
  await api.patch(await stage.live(), { status: RUNNING }, { subresource: '/status', manager: 'operator' });
  expect((await stage.json('list', 'tfjobs')).jobs).toMatchObject([{ health: 'healthy' }]);
});

test('a job too large for a Secret is archived locally', async () => {
  const { run, secrets } = await scene(plane, { fields: { workingDir: 'x'.repeat(1_100_000) } });
  expect((await run('quarantine', 'train', '--yes')).stdout).toContain('over the size limit of a Secret');
  expect([await secrets(), await run('restore', 'train', '--fix', '--yes')]).toMatchObject([[], OK]);
});

test('--stop-pods and --discard end it, and undo brings the archive back', async () => {
  const { run, livePods, secrets } = await scene(plane);
  await run('quarantine', 'train', '--yes');
  expect([
    await run('quarantine', 'train', '--discard', '--stop-pods', '--yes'),
    await livePods(),
    await secrets(),
  ]).toMatchObject([OK, [], []]);
  expect(await run('restore', 'train', '--fix', '--yes')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('found no quarantined job'),
  });
  await run('undo', '--yes');
  expect(await run('restore', 'train', '--fix', '--yes')).toMatchObject({
    ...OK,
    stdout: expect.stringContaining('Cannot be brought back: 2 Pods'),
  });
});

describe('restore', () => {
  test('rejects a finished job, unless forced', async () => {
    const { run, live } = await scene(plane, {
      pods: 0,
      status: { conditions: [{ type: 'Succeeded', status: 'True' }] },
    });
    await run('quarantine', 'train', '--yes');
    expect(await run('restore', 'train', '--fix', '--yes')).toMatchObject(refusal('would run again'));
    await run('restore', 'train', '--fix', '--yes', '--force');
    expect(await live()).not.toHaveProperty('status');
  });

  test('rejects a name that is taken', async () => {
    const { namespace, run, live, secrets } = await scene(plane);
    await run('quarantine', 'train', '--yes');
    const other = await api.create(tfJob('train', { namespace }));
    expect([await run('restore', 'train', '--fix', '--yes'), await live(), await secrets()]).toMatchObject([
      refusal('taken by another job'),
      other,
      { length: 1 },
    ]);
  });

  test('drops an invalid-spec Failed status and vanished owners, and keeps live ones', async () => {
    const stage = await scene(plane, {
      status: { conditions: [{ type: 'Failed', status: 'True', reason: 'InvalidTFJobSpec' }] },
    });
    const owner = (name) =>
      api.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: stage.namespace } });
    const [kept, vanished] = [await owner('kept'), await owner('vanished')];
    await api.patch(stage.job, {
      metadata: { ownerReferences: [{ ...ownerReference(kept), controller: false }, ownerReference(vanished)] },
    });
    await stage.run('quarantine', 'train', '--yes');
    await api.remove(vanished);
    expect((await stage.run('restore', 'train', '--fix', '--yes')).stdout).toContain('ConfigMap vanished, is gone');
    const restored = await stage.live();
    expect([restored.status, restored.metadata.ownerReferences.map(({ name }) => name)]).toEqual([undefined, ['kept']]);
    await expectPodsKept(stage, restored);
  });

  async function tamper({ secrets }, change) {
    const [secret] = await secrets();
    const archive = parseJson(Buffer.from(secret.data['archive.json'], 'base64').toString());
    change(archive);
    await api.patch(
      { ...secret, apiVersion: 'v1', kind: 'Secret' },
      { data: { 'archive.json': base64(stringifyJson(archive)) } },
    );
  }

  test.each([
    ['another namespace', (archive) => (archive.object.metadata.namespace = 'default'), 'another object'],
    ['another name', (archive) => (archive.object.metadata.name = 'other'), 'another object'],
    [
      'another kind',
      (archive) => Object.assign(archive.object, { apiVersion: 'v1', kind: 'Pod' }),
      'holds another object',
    ],
    ['a newer format', (archive) => (archive.version = 2), 'needs a newer kubectl mljob'],
  ])('rejects an archive of %s', async (_, change, reason) => {
    const stage = await scene(plane, { pods: 0 });
    await stage.run('quarantine', 'train', '--yes');
    await tamper(stage, change);
    expect([await stage.run('restore', 'train', '--fix', '--yes'), await stage.live()]).toMatchObject([
      refusal(reason),
      undefined,
    ]);
  });

  test('links only children that have the recorded uid and no other controller', async () => {
    const stage = await scene(plane);
    await stage.run('quarantine', 'train', '--yes');
    const [replaced, adopted] = await stage.livePods();
    await api.remove(replaced);
    await api.create({ ...replaced, metadata: { name: replaced.metadata.name, namespace: stage.namespace } });
    const rival = await api.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'rival', namespace: stage.namespace },
    });
    await api.patch(adopted, { metadata: { ownerReferences: [ownerReference(rival)] } });
    const { metadata } = await api.get('/api/v1/namespaces/default');
    await tamper(stage, ({ children }) =>
      children.push({ ...children[0], kind: 'Namespace', ...metadata }, { ...children[0], name: '../secrets' }),
    );

    expect(await stage.run('restore', 'train', '--fix', '--yes')).toMatchObject(OK);
    expect((await stage.livePods()).map((pod) => pod.metadata.ownerReferences?.map(({ name }) => name))).toEqual([
      undefined,
      ['rival'],
    ]);
    expect((await api.get('/api/v1/namespaces/default')).metadata).toEqual(metadata);
  });
});

describe('delete', () => {
  test('shows what goes with the job, and undo says what stays gone', async () => {
    const { job, namespace, run, live, livePods } = await scene(plane);
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'checkpoints', namespace, ownerReferences: [ownerReference(job)] },
      spec,
    });
    expect((await run('delete', 'train', '--yes')).stdout).toMatch(
      /2 pods \(holding 4 GPUs\) will be deleted.*checkpoints is deleted too, and undo/s,
    );
    await waitFor('the pods to go', async () => (await livePods()).length === 0);
    expect((await run('undo', '--yes')).stdout).toMatch(/Cannot be brought back: .*2 Pods.*This puts back a value/s);
    expect((await live()).spec).toEqual(job.spec);
  });

  test('--cascade=orphan keeps the pods, and undo links them again', async () => {
    const stage = await scene(plane);
    await stage.run('delete', 'train', '--cascade=orphan', '--yes');
    await stage.run('undo', '--yes');
    await expectPodsKept(stage, await stage.live());
  });

  test('--remove-finalizers is only for a job that is stuck', async () => {
    const { job, run, live } = await scene(plane, { pods: 0, metadata: { finalizers: ['example.com/hold'] } });
    expect([await run('delete', 'train', '--remove-finalizers', '--yes'), await live()]).toMatchObject([
      refusal('not stuck terminating'),
      job,
    ]);
  });

  test('a kind alone deletes nothing', async () => {
    const { job, run, live } = await scene(plane, { pods: 0 });
    expect([await run('delete', 'tfjobs', '--yes'), await live()]).toMatchObject([{ status: 2 }, job]);
  });
});

test('an undo cannot reach another cluster', async () => {
  const { namespace, options, run } = await scene(plane, { pods: 0 });
  await run('delete', 'train', '--yes');
  const other = await startControlPlane({ crds: [TF_CRD] });
  const result = await mljob(['undo', '--yes', '-n', namespace], { ...options, kubeconfig: other.kubeconfig }).finally(
    other.stop,
  );
  expect(result).toMatchObject(refusal('was made in another cluster'));
});

test('with conversion down, quarantine completes and keeps the pods', async () => {
  const stage = await scene(plane);
  await breakConversion(plane, TF_CRD, (await freePorts(1))[0], '/apis/kubeflow.org/v1/tfjobs');
  expect(await stage.run('quarantine', 'train', '--yes')).toMatchObject(OK);
  expect(await api.read({ ...stage.job, apiVersion: 'kubeflow.org/v1beta2' })).toBeUndefined();
  await expectPodsKept(stage);
  const [secret] = await stage.secrets();
  expect(envValueOf(parseJson(Buffer.from(secret.data['archive.json'], 'base64').toString()).object)).toBe(true);
});

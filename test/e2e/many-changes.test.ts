// Commands that change many objects side by side. Each write's own safety is in interruption.test.ts and races.test.ts.
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { openCrd } from '../../scripts/harness/crds.ts';
import { container, ownerReference, RUNNING, tfJob, workerPod } from '../../scripts/harness/fixtures.ts';
import { ensureNamespace, podsIn } from '../../scripts/harness/replay.ts';
import { mljob, mljobJson, PROGRAM, start } from '../../scripts/harness/run.ts';
import { waitFor } from '../../scripts/harness/wait.ts';
import { envValueOf, isWrite } from '../support/repairs.ts';
import { sendJson, startProxy } from '../support/servers.ts';

let plane, api, proxy;
let counter = 0;

beforeAll(async () => {
  ({ api } = plane = await startControlPlane({ crds: [openCrd('TFJob', ['v1'])] }));
  proxy = await startProxy(plane);
});
beforeEach(() => Object.assign(proxy, { intercept: undefined, requests: [] }));
afterAll(async () => {
  await proxy?.close();
  await plane?.stop();
});

/** The garbage collector leaves alone what an unserved kind owns. */
const GONE = { apiVersion: 'example.com/v1', kind: 'Project', name: 'gone', uid: '0000-0001' };
const isJobWrite = (request) =>
  isWrite(request) && request.url.includes('/tfjobs/') && !request.body.includes('dryRun');

async function stage(size, create) {
  const namespace = `many-${++counter}`;
  await ensureNamespace(api, namespace);
  const names = Array.from({ length: size }, (_, index) => `run-${10 + index}`);
  const objects = await Promise.all(names.map((name) => create(name, namespace)));
  const options = { kubeconfig: proxy.kubeconfig, env: { XDG_STATE_HOME: `${plane.directory}/state-${namespace}` } };
  return { namespace, names, objects, options, run: (...args) => mljob([...args, '--yes', '-n', namespace], options) };
}

function orphan(name, namespace) {
  const pod = workerPod(tfJob(name, { namespace }));
  return api.create({ ...pod, metadata: { ...pod.metadata, ownerReferences: [GONE] } });
}

const jobWith = (value) => async (name, namespace) => {
  const manifest = (given) =>
    tfJob(name, { namespace, spec: { containers: [container('tensorflow', { env: [{ name: 'A', value: given }] })] } });
  const job = await api.patch(await api.create(manifest(value)), { status: RUNNING }, { subresource: '/status' });
  await api.create(workerPod({ ...manifest('true'), metadata: job.metadata }));
  return job;
};

test('each further orphan costs a few requests', async () => {
  const counts = [];
  for (const size of [2, 22]) {
    const { run, namespace } = await stage(size, orphan);
    proxy.requests = [];
    expect(await run('delete', '--orphans')).toMatchObject({ status: 0, stderr: '' });
    expect(await podsIn(api, namespace)).toEqual([]);
    counts.push(proxy.requests.length);
  }
  expect((counts[1] - counts[0]) / 20).toBeLessThanOrEqual(7);
});

test.each([
  ['fix', true],
  ['fix --all', true],
  ['quarantine', true],
  ['suspend', 'true'],
  ['delete', 'true'],
])('%s overlaps its changes, shares its lists, and reports in order', async (command, value) => {
  const { run, names, namespace, options } = await stage(8, jobWith(value));
  const hasWritten = (name) => proxy.requests.some((request) => isJobWrite(request) && request.url.includes(name));
  proxy.intercept = async ({ request, pass }) => {
    if (isJobWrite(request) && request.url.includes(names[0]))
      await waitFor('the last', () => hasWritten(names.at(-1)), 20_000);
    return pass();
  };
  // No operator runs here, so the pods that a suspension would delete must not be waited for.
  if (command === 'suspend') await api.send('DELETE', `/api/v1/namespaces/${namespace}/pods`);
  const { stdout, ...result } = await run(...command.split(' '), ...(command.includes('--all') ? [] : names));
  expect(result).toMatchObject({ status: 0, stderr: '' });
  expect(stdout.match(/(?<=^\w+ TFJob \S+\/)\S+/gm)).toEqual(names);
  expect(stdout.match(/(?<=^Done: TFJob \S+\/)\S+/gm)).toEqual(names);
  expect(proxy.requests.filter(({ url }) => url.includes(`${namespace}/tfjobs?`)).length).toBeLessThan(names.length);
  expect((await mljobJson(['history'], options)).history.map(({ state }) => state)).toEqual(names.map(() => 'done'));
});

test('a PVC that two orphans own is not deleted with the second of them', async () => {
  const { run, namespace, objects } = await stage(3, orphan);
  const ownerReferences = objects.slice(0, 2).map((pod) => ({ ...ownerReference(pod), controller: false }));
  const claim = await api.create({
    ...{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data', namespace, ownerReferences } },
    spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '5Gi' } } },
  });
  const { stdout } = await run('delete', '--orphans');
  expect(stdout).toMatch(/Skipped Pod \S+run-11-worker-0: deleting it deletes the data in PersistentVolumeClaim data/);
  expect((await podsIn(api, namespace)).map(({ metadata }) => metadata.name)).toEqual(['run-11-worker-0']);
  expect((await api.read(claim)).metadata.deletionTimestamp).toBeUndefined();
});

test('a job that is refused or changed meanwhile stops no other', async () => {
  const { run, objects } = await stage(4, jobWith(true));
  proxy.intercept = async ({ request, response, pass }) => {
    if (!isJobWrite(request)) return pass();
    if (request.url.includes('run-10')) return sendJson(response, 400, { message: 'not today' });
    if (request.url.includes('run-11'))
      await api.patch(objects[1], { metadata: { labels: { 'argocd.argoproj.io/instance': 'ml' } } });
    if (request.url.includes('run-12')) await api.patch(objects[2], { metadata: { labels: { harmless: 'yes' } } });
    return pass();
  };
  expect(await run('fix', '--all')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/run-10.*not today.*run-11 has changed since the preview/s),
  });
  expect((await Promise.all(objects.map(api.read))).map(envValueOf)).toEqual([true, true, 'true', 'true']);
});

test('two commands at once change each job once', async () => {
  const { namespace, options, objects } = await stage(6, jobWith(true));
  const fix = () => mljob(['fix', '--all', '--yes', '-n', namespace], { ...options, spawn: true });
  await Promise.all([fix(), fix()]);
  const jobs = await Promise.all(objects.map(api.read));
  expect(jobs.map((job) => [envValueOf(job), job.metadata.generation])).toEqual(jobs.map(() => ['true', 2]));
});

test('killed with several deletions unrecorded, a second run finishes them all', async () => {
  const { run, namespace, options } = await stage(3, orphan);
  let deleted = 0;
  proxy.intercept = async ({ request, pass, fetch }) => {
    if (request.method !== 'DELETE' || request.body.includes('dryRun')) return pass();
    await fetch();
    deleted++;
  };
  const { child, result } = start([...PROGRAM, 'delete', '--orphans', '--yes', '-n', namespace], options);
  await waitFor('the deletions', () => deleted === 3).finally(() => child.kill('SIGKILL'));
  await result;
  proxy.intercept = undefined;
  expect((await run('delete', '--orphans')).stdout.match(/^Done: .* is gone/gm)).toHaveLength(3);
  expect((await mljobJson(['history'], options)).history.map(({ state }) => state)).toEqual(Array(3).fill('done'));
});

// A snapshot of a real API server, read with no cluster.
import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { openCrd } from '../../scripts/harness/crds.ts';
import { container, RUNNING, tfJob, workerPod } from '../../scripts/harness/fixtures.ts';
import { logEntry, startKubelet } from '../../scripts/harness/kubelet.ts';
import { rankedJob, STATES } from '../../scripts/harness/ranks.ts';
import { ensureNamespace, grant, markRunning } from '../../scripts/harness/replay.ts';
import { mljob, mljobJson, scratchDirectory } from '../../scripts/harness/run.ts';
import { comparable } from '../../scripts/harness/snapshots.ts';
import { waitFor } from '../../scripts/harness/wait.ts';
import { expectGolden } from '../support/golden.ts';
import { LEAK } from '../support/secret-jobs.ts';

const namespace = 'team-a';
const BIG = 2n ** 53n + 1n;
const scratch = scratchDirectory();
let plane, kubelet, taken;

const live = (words, kubeconfig = plane.kubeconfig) =>
  mljob([...words, '-n', namespace], { kubeconfig, cwd: scratch.path });
const offline = (words) => mljob(words, { cwd: scratch.path });
const textOf = (file) => gunzipSync(readFileSync(join(scratch.path, file))).toString();

async function addFailedJob() {
  const { addRank, setCondition } = await rankedJob(plane, kubelet, { name: 'finetune', namespace, ranks: 2 });
  const exceptions = ['RuntimeError: Connection closed by peer [10.0.0.9]:1', "KeyError: 'label'"];
  for (const [rank, exception] of exceptions.entries()) {
    const lines = ['connecting as FAKE-database-password', 'Traceback (most recent call last):', exception];
    const entries = lines.map((line) => logEntry(`${line}\n`));
    await addRank(rank, { node: 'node-1', state: STATES.exited(1), entries });
  }
  await setCondition('Failed');
}

/** Pod Security rejects its pods, which only a dry-run shows. The dry-run holds its credentials. */
async function addRejectedJob({ api }) {
  const env = [{ name: 'DB_PASSWORD', value: 'FAKE-database-password' }];
  const main = container('main', { env, args: ['--api-key', 'FAKE-key'], securityContext: { privileged: true } });
  const spec = { template: { spec: { containers: [main], restartPolicy: 'Never' } } };
  await api.create({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'rejected', namespace }, spec });
  await waitFor('the event', async () =>
    (await api.get(`/api/v1/namespaces/${namespace}/events`)).items.some(({ reason }) => reason === 'FailedCreate'),
  );
}

/** Its pod has an older token than the job. */
async function addChangedJob({ api }) {
  const withToken = (value) => {
    const containers = [container('tensorflow', { env: [{ name: 'HF_TOKEN', value }], envFrom })];
    return tfJob('changed', { namespace, spec: { containers, activeDeadlineSeconds: 600 } });
  };
  const envFrom = [{ secretRef: { name: 'hub' } }];
  const secret = { apiVersion: 'v1', kind: 'Secret', stringData: { plain: 'FAKE-data' } };
  await api.create({ ...secret, metadata: { name: 'hub', namespace, annotations: { copy: 'FAKE-data' } } });
  const manifest = withToken('FAKE-new-token');
  manifest.metadata.annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest) };
  const job = await api.patch(await api.create(manifest), { status: RUNNING }, { subresource: '/status' });
  await markRunning(api, await api.create(workerPod({ ...job, spec: withToken('FAKE-old-token').spec })));
}

beforeAll(async () => {
  const widgets = openCrd('Widget', ['v1'], { group: 'example.com' });
  plane = await startControlPlane({ crds: [openCrd('PyTorchJob', ['v1']), openCrd('TFJob', ['v1']), widgets] });
  kubelet = await startKubelet(plane);
  await kubelet.addNode('node-1');
  await ensureNamespace(plane.api, namespace, { 'pod-security.kubernetes.io/enforce': 'baseline' });
  await addFailedJob();
  await addChangedJob(plane);
  await addRejectedJob(plane);
  await plane.api.create(tfJob('huge', { namespace, replicas: BIG }));
  taken = await live(['snapshot', '--to', 'all.gz']);
});
afterAll(async () => {
  scratch.remove();
  await kubelet?.stop();
  await plane?.stop();
});

/** JSON has every value, so the live one has the credentials. */
const withoutValues = (text) => text.replace(/FAKE-[a-z-]+|redacted-\d+/g, 'CREDENTIAL');

async function expectAsLive(line, file, kubeconfig = undefined) {
  const words = [...line.split(' '), '-o', 'json'];
  const [expected, actual] = [await live(words, kubeconfig), await offline([...words, '-f', file])];
  expect(withoutValues(comparable(actual, file))).toBe(withoutValues(comparable(expected)));
  expect(actual.status).toBe(expected.status);
  return JSON.parse(actual.stdout);
}

test('it says what it holds, has no credential, and is for its owner alone', () => {
  expect(taken).toMatchObject({ status: 0, stderr: expect.not.stringContaining('Warning') });
  expectGolden('snapshot', taken.stdout.replace(/\d+ KiB/, 'SIZE').replace(/\d{4}-[\d:T-]+Z/, 'TIME'));
  expect(textOf('all.gz')).not.toMatch(LEAK);
  expect(statSync(join(scratch.path, 'all.gz')).mode & 0o777).toBe(0o600);
});

test('doctor gives the live findings, from logs, dry-runs, redacted values and large integers', async () => {
  const { findings } = await expectAsLive('doctor', 'all.gz');
  const about = (name) => findings.find(({ object }) => object.name === name);
  expect(about('finetune').culprits).toMatchObject([{ pod: 'finetune-worker-0' }]);
  expect(about('rejected').evidence.join()).toContain('dry-run');
  expect(about('changed').path).toContain('/env/');
  expect((await mljobJson(['doctor', 'huge', '-f', join(scratch.path, 'all.gz')])).findings[0].value).toBe(BIG);
});

test.each(['list', 'doctor job/rejected', 'describe finetune', 'diff-pods', 'usage --by node', 'usage --waste'])(
  '%s is as it was live',
  async (line) => void (await expectAsLive(line, 'all.gz')),
);

test.each(['--timestamps', '--culprit', '--tail 1 --role worker'])('logs %s is as it was live', async (flags) => {
  const words = ['logs', 'finetune', ...flags.split(' '), '--show-secrets'];
  const [expected, actual] = [await live(words), await offline([...words, '--filename', 'all.gz'])];
  expect(actual).toMatchObject({ status: 0, stdout: expect.stringContaining('KeyError') });
  expect(withoutValues(actual.stdout)).toBe(withoutValues(expected.stdout));
});

test('what was forbidden stays forbidden', async () => {
  await grant(plane.api, 'alice', namespace, [{ apiGroups: ['kubeflow.org'], resources: ['*'], verbs: ['list'] }]);
  const kubeconfig = plane.kubeconfigFor({ user: { token: plane.tokens.alice } });
  expect((await live(['snapshot', '--to', 'alice.gz'], kubeconfig)).stderr).toMatch(/Not checked: .*pods in team-a/s);
  const { skipped } = await expectAsLive('doctor', 'alice.gz', kubeconfig);
  expect(skipped).toContainEqual({ what: expect.stringContaining('pods in team-a'), reason: 'forbidden' });
});

test('a snapshot of one job is read as that job, and says what lies beyond it', async () => {
  kubelet.requests.length = 0;
  await live(['snapshot', 'pytorchjob/finetune', '--no-logs', '--to', 'one.gz']);
  expect(kubelet.requests).toEqual([]);
  const read = async (...words) => JSON.parse((await offline([...words, '-f', 'one.gz', '-o', 'json'])).stdout);
  const { findings, skipped } = await read('doctor');
  expect(findings).toMatchObject([{ object: { name: 'finetune' } }]);
  expect(skipped).toMatchObject([{ reason: 'the snapshot was taken with --no-logs' }]);
  expect((await read('list', 'tfjobs', '-A')).skipped.map(({ what }) => what)).toEqual([
    'namespaces other than team-a',
    'tfjobs.kubeflow.org',
  ]);
  expect((await read('usage')).skipped[0].what).toBe('jobs other than finetune');
  expect((await offline(['logs', 'finetune', '--filename', 'one.gz'])).stderr).toContain('--no-logs');
});

test('a snapshot of all namespaces is read for one', async () => {
  await plane.api.create(tfJob('elsewhere', { spec: { containers: [container('tensorflow', { image: '' })] } }));
  await live(['snapshot', '-A', '--to', 'cluster.gz']);
  const { jobs } = await expectAsLive(`list -n ${namespace}`, 'cluster.gz');
  expect(jobs).toHaveLength(4);
  await expectAsLive(`describe finetune -n ${namespace}`, 'cluster.gz');
});

test('a kind that no module describes is read without naming it again', async () => {
  const spec = { template: { spec: { containers: [container('main', { args: 'one' })] } } };
  await plane.api.create({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w', namespace }, spec });
  await live(['snapshot', '--kind', 'widgets.example.com', '--to', 'widgets.gz']);
  expect((await offline(['doctor', '-f', 'widgets.gz'])).stdout).toMatch(/Widget team-a\/w\n.*args/s);
});

test('it replaces a snapshot, and nothing else', async () => {
  const take = (path) => live(['snapshot', 'tfjob/huge', '--to', path]);
  expect([await take('again.gz'), await take('again.gz')]).toMatchObject([
    { status: 0, stdout: expect.not.stringContaining('over an earlier one') },
    { status: 0, stdout: expect.stringContaining('over an earlier one') },
  ]);
  const notes = scratch.write('notes.txt', 'mine');
  symlinkSync(notes, join(scratch.path, 'link'));
  const before = readdirSync(scratch.path);
  for (const path of ['notes.txt', 'link', '.'])
    expect(await take(path)).toMatchObject({ status: 2, stderr: expect.stringContaining('is not a snapshot') });
  expect((await take('missing/case.gz')).stderr).toContain('no such file or directory');
  expect([readFileSync(notes, 'utf8'), readdirSync(scratch.path)]).toEqual(['mine', before]);
});

// A maker's verbs, under the real CronJob and Job controllers.
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { container } from '../../scripts/harness/fixtures.ts';
import { ensureNamespace, markRunning, podsIn } from '../../scripts/harness/replay.ts';
import { mljob, mljobJson } from '../../scripts/harness/run.ts';
import { waitFor } from '../../scripts/harness/wait.ts';
import { collectorCaughtUp } from '../support/repairs.ts';
import { openScreen } from '../support/screen.ts';

let plane, api;
beforeAll(async () => ({ api } = plane = await startControlPlane({ controllers: ['cronjob'] })));
afterAll(() => plane?.stop());

/** Once a year, and not soon. */
const yearly = (run) => `0 ${run} 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;

async function scheduled(namespace) {
  await ensureNamespace(api, namespace);
  const containers = [container('main', { resources: { limits: { memory: '1Gi' } } })];
  const jobTemplate = { spec: { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers } } } };
  const spec = { schedule: yearly(0), failedJobsHistoryLimit: 5, jobTemplate };
  const maker = await api.create({
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'nightly', namespace },
    spec,
  });
  const options = { kubeconfig: plane.kubeconfig, env: { XDG_STATE_HOME: `${plane.directory}/${namespace}` } };
  const seen = new Set();
  const stage = {
    maker,
    options,
    run: (...args) => mljob([...args, '-n', namespace], options),
    json: (...args) => mljobJson([...args, '-n', namespace], options),
    pods: () => podsIn(api, namespace),
    /** The controller makes up for the last run that it missed. */
    async fallDue() {
      await api.patch(maker, { spec: { schedule: yearly(seen.size) } });
      const lastScheduleTime = new Date(Date.now() - 400 * 86_400_000).toISOString();
      await api.patch(maker, { status: { lastScheduleTime } }, { subresource: '/status' });
    },
    async nextPod() {
      const pod = await waitFor('a run', async () =>
        (await stage.pods()).find(({ metadata }) => !seen.has(metadata.uid)),
      );
      seen.add(pod.metadata.uid);
      return pod;
    },
  };
  return stage;
}

test('a fault in two runs is reported once, and the printed command fixes the next run', async () => {
  const stage = await scheduled('stamped');
  for (let runs = 0; runs < 2; runs++) {
    await stage.fallDue();
    const state = { terminated: { reason: 'OOMKilled', exitCode: 137 } };
    const containerStatuses = [{ name: 'main', image: 'x', imageID: '', ready: false, restartCount: 0, state }];
    await api.patch(
      await stage.nextPod(),
      { status: { phase: 'Failed', containerStatuses } },
      { subresource: '/status' },
    );
    await waitFor('the run to fail', async () => !(await api.read(stage.maker)).status.active);
  }
  const { findings } = await stage.json('doctor');
  expect(findings).toMatchObject([{ object: { kind: 'CronJob' }, affected: [{ kind: 'Job' }, { kind: 'Job' }] }]);
  expect((await stage.run('logs', 'cronjob/nightly', '--culprit')).stderr).toMatch(/OOMKilled/);
  const ui = await openScreen({ namespace: 'stamped', options: stage.options });
  try {
    await ui.press('/', ...'cronjob', '\r', 'l');
    await ui.sees(/Culprit nightly-\d+-/);
    await ui.press('5');
    await ui.sees(/The pods have all that/);
  } finally {
    await ui.close();
  }
  const setting = /--set '(.*?)'/.exec(findings[0].commands[0])[1];
  expect(await stage.run('fix', 'cronjob/nightly', '--set', setting, '--yes')).toMatchObject({ status: 0 });
  await stage.fallDue();
  expect((await stage.nextPod()).spec.containers[0].resources.limits.memory).toBe('2Gi');
});

test('suspend stops new runs and leaves the one at work; resume starts the missed one; delete says what it stops', async () => {
  const stage = await scheduled('paused');
  await stage.fallDue();
  await markRunning(api, await stage.nextPod());
  const suspended = await stage.run('suspend', 'cronjob/nightly', '--yes');
  expect(suspended).toMatchObject({ status: 0, stdout: expect.stringContaining('1 unfinished run stays') });
  await stage.fallDue();
  await collectorCaughtUp(api);
  expect(await stage.pods()).toHaveLength(1);

  expect(await stage.run('resume', 'cronjob/nightly', '--yes')).toMatchObject({ status: 0 });
  await markRunning(api, await stage.nextPod());
  const { jobs } = await stage.json('list');
  expect(jobs.map(({ object }) => object.kind)).toEqual(['Job', 'Job']);
  expect(await stage.run('suspend', `job/${jobs[0].object.name}`, '--dry-run')).toMatchObject({ status: 0 });
  expect(await stage.run('resubmit', 'cronjob/nightly', '--yes')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--from=cronjob/nightly'),
  });

  const deleted = await stage.run('delete', 'cronjob/nightly', '--yes');
  expect(deleted).toMatchObject({ status: 0, stdout: expect.stringContaining('2 pods will be deleted') });
  expect(await stage.pods()).toEqual([]);
});

test('--against-cluster judges a maker as its runs would be, and lets it be applied again', async () => {
  const { maker, json, run } = await scheduled('submitted');
  const check = async (fields) => {
    const spec = structuredClone(maker.spec);
    Object.assign(spec.jobTemplate.spec.template.spec, fields.pod);
    const manifest = { ...maker, metadata: { name: 'nightly' }, spec: { ...spec, ...fields.own }, status: undefined };
    const { findings, starts } = await json(
      'doctor',
      '-f',
      plane.write('maker.json', JSON.stringify(manifest)),
      '--against-cluster',
    );
    // This cluster has no nodes.
    const others = findings.filter(({ rule }) => rule !== 'unschedulable');
    return [starts, ...others.map(({ rule, path }) => `${rule} ${path}`)];
  };
  expect(await check({})).toEqual([[]]);
  expect((await run('doctor', '-f', `${plane.directory}/maker.json`, '--against-cluster')).stdout).toContain(
    'Whether the runs of CronJob',
  );
  expect(await check({ own: { schedule: '0 25 * * *' } })).toEqual([[], 'job-refused /spec/schedule']);
  expect(await check({ pod: { priorityClassName: 'absent' } })).toEqual([
    [],
    'creation-refused /spec/jobTemplate/spec/template/spec/priorityClassName',
  ]);
});
